"""The wheel, installed away from the checkout, takes the tutorial exactly as it is written."""

import os
import re
import subprocess
import sys
import venv

import pytest
import yaml

from periodlab.core.tables import read_table
from periodlab.layout import RESOURCES, ROOT

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    base = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", base, ROOT], check=True)
    # The dependencies come from this environment, and so do libraries that no job may see.
    venv.create(base / "host", system_site_packages=True, symlinks=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PATH"] = f"{base / 'host/bin'}{os.pathsep}{environment['PATH']}"
    install = [*pip, "--python", base / "host/bin/python", "install", "--no-deps", *base.glob("*.whl")]
    subprocess.run(install, env=environment, check=True)
    (packages,) = base.glob("host/lib/*/site-packages")
    (packages / "spacy.py").write_text("raise SystemExit('a job imported a library of the host')")

    def run(script, folder):
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_tutorial_leads_from_texts_to_lines(shell, tmp_path):
    (tmp_path / "stories").mkdir()
    for name, example in (("story", "victorian"), ("stories/a1", "victorian"), ("stories/b1", "plain")):
        (tmp_path / f"{name}.txt").write_bytes((RESOURCES / f"examples/{example}_story.txt").read_bytes())
    (tmp_path / "stories.csv").write_text(blocks("tutorial.md", "csv")[0])
    said = shell("".join(blocks("tutorial.md", "sh")[:-3]), tmp_path)

    assert "Its grammar resembles" in said and "<mark" in (tmp_path / "story.html").read_text()
    victorian, plain = read_table(tmp_path / "scores.csv")["position"]
    assert victorian > plain
    assert said.index("Model A") < said.index("Model B")
    uses = re.findall(r"(?i)\bupon\b", "".join(path.read_text() for path in (tmp_path / "stories").iterdir()))
    assert len(read_table(tmp_path / "upon.csv")) == len(uses) > 0


def test_the_tutorial_runs_as_written_under_its_own_names(shell, tmp_path):
    start, run, score = blocks("tutorial.md", "sh")[-3:]
    said = shell(start, tmp_path)
    study = tmp_path / "fifties"
    (study / "prompts/period.txt").write_text(blocks("tutorial.md", "text")[0])
    (study / "config.yaml").write_text(blocks("tutorial.md", "yaml")[0])
    said += shell(run, study) + shell(score, study)

    scores = read_table(study / "results/period/scores.csv")
    human = scores[scores["workflow"].isna()]
    means = human.groupby(["group", "author"])["position"].mean().groupby("group").mean()
    assert means.to_dict() == pytest.approx({"midcentury": 1, "contemporary": 0}, abs=0.05)
    novels = scores.dropna(subset="workflow")
    assert set(novels["condition"]) == {"fifties", "plain"}
    placed = read_table(study / "placed.csv")["position"].dropna()
    assert sorted(placed) == pytest.approx(sorted(novels["position"]))

    assert re.search(r"\[ ?\d+/\d+ done\] write_novels trial 0\n", said)
    assert not re.search("Select jobs|Activating|arning|Traceback", said)
    written = [path for path in (study / "results").rglob("*") if path.suffix in (".csv", ".json", ".html", ".log")]
    assert [path for path in written if "victorian" in path.read_text().lower()] == []
    assert "victorian" not in said.lower()


def test_another_workflow_imports_ours_with_a_config_of_its_own(shell, tmp_path):
    shell("periodlab init .", tmp_path)
    study = yaml.safe_load((tmp_path / "config.yaml").read_text()) | {"results": "theirs"}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"samples": [1], "periodlab": study}))
    (snakefile,) = blocks("install.md", "python")
    (tmp_path / "Snakefile").write_text(snakefile)
    plan = shell("python -m snakemake --dry-run --configfile config.yaml", tmp_path)
    assert re.findall(r"output: (\S+)/shards/", plan) == ["theirs/novels/trial"]
    assert "rule pl_place_texts:" in plan
    assert "results/" not in plan

    (tmp_path / "Snakefile").write_text(snakefile.replace("    config:", '    prefix: "sub"\n    config:'))
    assert "set `results` in its config" in shell("! python -m snakemake --dry-run", tmp_path)
