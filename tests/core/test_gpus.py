import os
import subprocess
import sys

import pytest

from periodlab.core.gpus import visible_gpus

CLAIM = (
    "import os, sys; from periodlab.core.gpus import claim_gpus; claim_gpus(1); "
    "print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); sys.stdin.read()"
)


@pytest.fixture(autouse=True)
def two_gpus(tmp_path, monkeypatch):
    """The driver's listing, as `nvidia-smi --query-gpu=index,uuid --format=csv,noheader` prints it."""
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-aaa'\necho '1, GPU-bbb'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(("allowed", "gpus"), [("1", ["GPU-bbb"]), ("", []), ("-1", []), ("GPU-aaa", ["GPU-aaa"])])
def test_the_users_choice_of_gpus_holds(monkeypatch, allowed, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    assert visible_gpus() == gpus


def test_parallel_jobs_get_different_gpus_and_a_third_waits():
    def start():
        return subprocess.Popen([sys.executable, "-c", CLAIM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start() as first, start() as second:
        held = [job.stdout.readline() for job in (first, second)]
        assert sorted(held) == ["GPU-aaa\n", "GPU-bbb\n"]
        with start() as third:
            second.kill()
            assert third.stdout.readline() == held[1]
