import os
import subprocess
import sys

import pytest

from periodlab.core.gpus import gpus_lack_bf16, obstacle, visible_gpus

CLAIM = (
    "import os, sys; from periodlab.core.gpus import claim_gpus; claim_gpus(1); "
    "print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); sys.stdin.read()"
)


def driver_says(folder, text, status=0):
    """As `nvidia-smi --query-gpu=index,uuid,driver_version,compute_cap --format=csv,noheader` prints it."""
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\necho '{text}'\nexit {status}\n")
    (folder / "nvidia-smi").chmod(0o755)


@pytest.fixture(autouse=True)
def two_gpus(tmp_path, monkeypatch):
    driver_says(tmp_path, "0, GPU-aaa, 580.82.07, 8.9\n1, GPU-bbb, 580.82.07, 7.5")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(("allowed", "gpus"), [("1", ["GPU-bbb"]), ("", []), ("-1", []), ("GPU-aaa", ["GPU-aaa"])])
def test_the_users_choice_of_gpus_holds(monkeypatch, allowed, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    assert visible_gpus() == gpus


@pytest.mark.parametrize(
    ("text", "status", "gpus", "cause"),
    [
        ("0, GPU-aaa, 550.54.15, 8.0", 0, [], "driver 550.54.15 is too old for CUDA 13; install version 580"),
        ("0, GPU-aaa, 580.82.07, 7.0", 0, [], "GPU 0 has compute capability 7.0, and periodlab needs 7.5"),
        ('Field "compute_cap" is not a valid field to query.', 2, [], "install version 580"),
        ("0, GPU-aaa, 580.82.07, 6.1\n1, GPU-bbb, 580.82.07, 12.0", 0, ["GPU-bbb"], ""),
        ("0, GPU-aaa, 590.44, [N/A]", 0, ["GPU-aaa"], ""),
    ],
)
def test_an_old_driver_or_card_is_refused_by_name(tmp_path, text, status, gpus, cause):
    driver_says(tmp_path, text, status)
    assert visible_gpus() == gpus
    assert cause in obstacle() if cause else not obstacle()


def test_only_the_jobs_own_card_decides_on_bf16(monkeypatch):
    assert gpus_lack_bf16()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert not gpus_lack_bf16()


def test_parallel_jobs_get_different_gpus_and_a_third_waits():
    def start():
        return subprocess.Popen([sys.executable, "-c", CLAIM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start() as first, start() as second:
        held = [job.stdout.readline() for job in (first, second)]
        assert sorted(held) == ["GPU-aaa\n", "GPU-bbb\n"]
        with start() as third:
            second.kill()
            assert third.stdout.readline() == held[1]
