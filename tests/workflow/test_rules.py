import errno
import re
import subprocess
import sys
from unittest import mock

import pytest

from periodlab.cli.workflow.liveness import clear_dead_run
from periodlab.core.code_hash import reachable
from periodlab.layout import PACKAGE, RESOURCES, ROOT


def periodlab(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "periodlab", *arguments], cwd=folder, capture_output=True, text=True)


def test_lint_is_clean(tmp_path):
    run = periodlab(tmp_path, "--lint")
    assert run.returncode == 0, run.stderr


def rules():
    files = [ROOT / "Snakefile", *(ROOT / "rules").rglob("*.smk")]
    pattern = re.compile(r"^( *)rule \w+:\n(?:\1 +.*\n)+", re.MULTILINE)
    return [found[0] for path in files for found in pattern.finditer(path.read_text())]


def test_every_rule_says_what_it_does_and_needs():
    assert len(rules()) > 50
    for rule in rules():
        assert re.match(r'.*\n +"""[A-Z].*\."""\n', rule), rule
        if " job(" in rule:
            assert all(directive in rule for directive in ("conda:", "log:")), rule
            assert "gpu=" in rule or ".resources" in rule, rule


def test_every_output_is_named_and_reaches_its_job():
    for rule in (rule for rule in rules() if " job(" in rule and "{output:q}" not in rule):
        block = re.search(r"output:\n(.*?)\n +log:", rule, re.DOTALL)[1]
        names = re.findall(r"^ +(\w+)=", block, re.MULTILINE)
        assert names, rule
        assert all(f"{{output.{name}:q}}" in rule for name in names), rule


@pytest.mark.parametrize("preset", sorted((RESOURCES / "presets").glob("*.yaml")), ids=lambda path: path.stem)
def test_each_preset_passes_a_dry_run(tmp_path, preset):
    run = periodlab(tmp_path, "--dry-run", "--configfile", preset)
    assert run.returncode == 0, run.stderr
    assert ("check_budget" if "\nbudget:" in preset.read_text() else "train_adapter") in run.stdout + run.stderr


def test_a_faulty_config_stops_the_run_in_one_line(tmp_path):
    run = periodlab(tmp_path, "--config", "devise=cpu")
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1].endswith("unknown key `devise`; did you mean `device`?")
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "results").exists()


def test_score_never_overwrites_another_table(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,author\n")
    assert "is not a table of scores" in periodlab(tmp_path, "score", ".", "--csv", "manifest.csv").stderr
    assert (tmp_path / "manifest.csv").read_text() == "file,author\n"


def test_a_mistyped_target_is_named(tmp_path):
    assert "no command or target named peroid" in periodlab(tmp_path, "peroid").stderr


@pytest.mark.parametrize("locks_work", [True, False])
def test_a_lock_is_cleared_only_when_its_run_is_known_to_be_dead(tmp_path, monkeypatch, locks_work):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake/locks").mkdir(parents=True)
    if not locks_work:
        monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    code = "from periodlab.cli.workflow.liveness import announce_run; announce_run(False); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as run:
        run.stdout.readline()
        clear_dead_run()
        assert (tmp_path / ".snakemake/locks").exists()
        run.kill()
    clear_dead_run()
    assert (tmp_path / ".snakemake/locks").exists() != locks_work


def test_every_module_is_covered_by_some_commands_code_hash():
    """A module that is imported by its name in a string, or by nothing, could change without rerunning a job."""
    modules = set(PACKAGE.rglob("*.py"))
    jobs = [path for path in modules if '__name__ == "__main__"' in path.read_text() or path.stem == "__main__"]
    hosts = [*(PACKAGE / "cli/workflow").glob("*.py"), PACKAGE / "cli/api.py"]
    names = [".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in [*jobs, *hosts]]
    assert modules - set().union(*map(reachable, names)) == {PACKAGE / "__init__.py"}
