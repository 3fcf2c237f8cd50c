"""What the `periodlab` command adds to Snakemake."""

import os
import re
import subprocess
import sys
import time

import pytest
import yaml

from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.envs import interpreter
from periodlab.cli.init import init
from periodlab.layout import ROOT, user_home
from tests.core.test_gpus import driver_says
from tests.workflow.study import Study


def start(folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "workflow_scripts")}
    command = [sys.executable, "-m", "periodlab", *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=-1, stderr=subprocess.STDOUT, text=True)


def run(folder, rules, *arguments):
    (folder / "toy.smk").write_text(rules)
    said = start(folder, "--snakefile", "toy.smk", *arguments).communicate()[0]
    return said.removeprefix("Waiting for another run to build its environments\n")


def test_init_makes_a_whole_study_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/period.txt").write_text("Write as I say.")
    init(["."])
    assert "Kept your prompts/period.txt" in capsys.readouterr().out
    assert (tmp_path / "prompts/period.txt").read_text() == "Write as I say."
    assert list(make_plan([tmp_path / "config.yaml"]).assignments) == ["trial"]

    (tmp_path / "books/recent").mkdir()
    for name in ("jane-eyre.epub", "recent/first-novel.docx"):
        (tmp_path / "books" / name).touch()
    (config := tmp_path / "config.yaml").write_text(config.read_text().replace("# - {name: mine", "- {name: mine"))
    assert [text.year for text in make_plan([config]).texts["mine"]] == [1847, 2019]


def test_each_step_has_one_line_and_a_failure_gives_its_cause_and_log(tmp_path):
    rules = """
rule all:
    input: "bad.out"
rule good:
    output: "{name}.in"
    shell: "touch {output}"
rule bad:
    input: "first.in"
    output: "bad.out"
    log: "bad.log"
    shell: "printf 'Traceback\\\\nMemoryError: full\\\\n' > {log}; false"
"""
    assert run(tmp_path, rules).splitlines() == [
        "[0/3 done] good first",
        "[1/3 done] bad",
        "bad failed: MemoryError: full",
        "  Log: bad.log",
        "Stopped with 1 of 3 steps done. Mend any error above, then run again.",
    ]
    assert "Error in rule bad" in run(tmp_path, rules, "-p")
    assert "memory ran out\nbad failed" in run(tmp_path, rules.replace("; false", "; kill -9 $$"))


def test_a_job_runs_in_the_env_that_commands_use(tmp_path):
    prefix = interpreter("api").parents[1]
    rules = f"""
rule where:
    conda: "{ROOT}/envs/api.yaml"
    shell: "command -v python; echo $CONDA_PREFIX"
"""
    assert run(tmp_path, rules).splitlines()[1:] == [f"{prefix}/bin/python", str(prefix)]


def test_a_run_waits_while_another_may_be_building_envs_and_no_longer(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    (tmp_path / "first/Snakefile").write_text("""
import time
from periodlab.cli.workflow.liveness import reserve_envs
reserve_envs(logger)
print("reading", flush=True)
time.sleep(4)
print(time.time(), flush=True)
rule wait:
    shell: "for _ in $(seq 600); do [ -e ../second/done ] && exit; sleep 0.1; done; false"
""")
    with start(tmp_path / "first", "--snakefile", "Snakefile") as first:
        assert "reading\n" in iter(first.stdout.readline, "")
        run(
            tmp_path / "second", f'include: "{ROOT}/rules/interpreter.smk"\nrule mark:\n    shell: "touch done"', "mark"
        )
        assert float(first.stdout.readline()) < (tmp_path / "second/done").stat().st_mtime < time.time()
        assert first.wait() == 0


@pytest.mark.parametrize("plain", [False, True], ids=["periodlab", "snakemake"])
def test_gpus_are_counted_and_cores_are_kept_for_them(tmp_path, monkeypatch, plain):
    driver_says(tmp_path, "0, GPU-aaa, 580.82.07, 8.9\n1, GPU-bbb, 580.82.07, 8.9")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    init([str(tmp_path)])
    (tmp_path / "Snakefile").write_text(f"""
include: "{ROOT}/Snakefile"
rule toys:
    input: "0.gpu", "1.gpu", "2.gpu"
rule toy:
    output: "{{shard}}.gpu"
    resources: gpu=1
    shell: "date +%s.%N > {{output}}; sleep 1"
""")
    study = Study(tmp_path, yaml.safe_load((tmp_path / "config.yaml").read_text()))
    options = "--snakefile", "Snakefile", "--cores", "16"
    study.run("toys", *options, plain=plain)
    first, second, third = sorted(float(path.read_text()) for path in tmp_path.glob("*.gpu"))
    assert second - first < 1 <= third - first
    planned = study.run("--dry-run", "results/period/counts.parquet", *options, plain=plain).output
    assert re.search(r"rule count_features:.*?threads: (\d+)", planned, re.DOTALL)[1] == "12"


@pytest.mark.parametrize("variables", [(), ("XDG_CACHE_HOME",), ("XDG_CACHE_HOME", "PERIODLAB_HOME")])
def test_plain_snakemake_finds_the_same_envs(tmp_path, monkeypatch, variables):
    from snakemake.profiles import ProfileConfigFileParser

    for name in ("XDG_CACHE_HOME", "PERIODLAB_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name) if name in variables else "")
    with (ROOT / "profiles/default/config.yaml").open() as profile:
        assert ProfileConfigFileParser().parse(profile)["conda-prefix"] == str(user_home() / "envs")
