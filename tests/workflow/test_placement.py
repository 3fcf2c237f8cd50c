"""Clusters and devices, as far as they can be tested without either. tests/cluster/ has the rest."""

import logging
import os
import platform
import socket
from unittest import mock

import pytest

from periodlab.cli.checks.machine import remarks
from periodlab.cli.workflow.liveness import clear_dead_run
from periodlab.cli.workflow.start import start
from periodlab.config.load import load_study
from periodlab.layout import RESOURCES, ROOT

STARTER = ROOT / "config.yaml"
TWO_GPUS = "echo '0, GPU-aaa'; echo '1, GPU-bbb'"


@pytest.fixture(autouse=True)
def stand_in(tmp_path):
    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    with mock.patch.dict(os.environ, PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}"):
        for name in ("CUDA_VISIBLE_DEVICES", "HF_HUB_OFFLINE"):
            os.environ.pop(name, None)
        yield install


@pytest.mark.parametrize("config", [STARTER, *sorted(RESOURCES.glob("presets/*.yaml"))], ids=lambda path: path.stem)
def test_a_job_gets_the_login_nodes_settings_and_no_hub(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workflow = mock.Mock(rules=[], remote_exec=False, overwrite_configfiles=[config])
    workflow.modifier.namespace = workflow.modifier.path_modifier.prefix = None
    on_login_node = start(workflow, {}, logging.getLogger(__name__))
    assert "HF_HUB_OFFLINE" not in os.environ
    workflow.remote_exec, workflow.overwrite_configfiles = True, [tmp_path / "edited.yaml"]
    on_node = start(workflow, {}, logging.getLogger(__name__))
    assert (on_node.plan.study, on_node.folder) == (on_login_node.plan.study, on_login_node.folder)
    assert on_node.plan.study.model_dump_json(exclude_unset=True) == load_study([config]).model_dump_json(
        exclude_unset=True
    )
    assert os.environ["HF_HUB_OFFLINE"] == "1"


@pytest.mark.parametrize(
    ("node", "queue", "jobs", "cleared"),
    [
        (socket.gethostname(), r"printf '7\trule_write_novels\tSTUDY\n8\trule_other\t/elsewhere\n'", ["7"], False),
        (socket.gethostname(), r"printf '9\t(null)\tSTUDY\n'", [], True),
        (socket.gethostname(), "exit 1", [], False),
        ("another-login-node", "true", [], False),
    ],
)
def test_a_dead_runs_lock_stays_while_its_jobs_may_live(tmp_path, monkeypatch, stand_in, node, queue, jobs, cleared):
    (lock := tmp_path / ".snakemake/locks/0.output.lock").parent.mkdir(parents=True)
    lock.touch()
    (tmp_path / ".snakemake/periodlab.alive").write_text(node)
    stand_in("squeue", queue.replace("STUDY", str(tmp_path)))
    monkeypatch.chdir(tmp_path)
    assert (clear_dead_run(), not lock.exists()) == (jobs, cleared)


@pytest.mark.parametrize(
    ("driver", "visible", "device", "remark"),
    [
        (TWO_GPUS, None, "auto", "run on 2 GPUs"),
        (TWO_GPUS, None, "cpu", "the config has `device: cpu`"),
        (TWO_GPUS, "", "auto", "CPU: CUDA_VISIBLE_DEVICES is ''"),
        ("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", None, "auto", "mismatch"),
        ("echo 'No devices were found'; exit 6", None, "cuda", "`device: cuda`, but nvidia-smi failed (No devices"),
    ],
)
def test_a_run_uses_the_gpu_or_says_why_not(stand_in, driver, visible, device, remark):
    stand_in("nvidia-smi", driver)
    if visible is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = visible
    (said,) = remarks(load_study([STARTER], {"device": device}))
    assert remark in said


def test_an_apple_machine_is_told_what_is_supported(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    system, device = remarks(load_study([STARTER]))
    assert "supports Linux on x86-64, and this is Darwin arm64" in system
    assert "Apple GPU" in device
