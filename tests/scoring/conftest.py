from pathlib import Path

import pytest

from periodlab.config.corpora import Corpus
from periodlab.config.dating import model_file
from periodlab.config.features import Features
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.merge import read_stored
from periodlab.layout import RESOURCES
from periodlab.scoring.outputs import plan_outputs
from periodlab.scoring.request import Request
from periodlab.scoring.score import score
from tests.fixtures.synthetic import CALIBRATION


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Holds the shipped scale, the store and the drawn maps, so that no test repeats another's work."""
    folder = tmp_path_factory.mktemp("scoring")
    counts = read_stored(Corpus(name="reference", counts=RESOURCES / "reference"))
    fit_scale(counts, CALIBRATION).scale.save(folder / "scale.json")
    return folder


@pytest.fixture
def scored(shared, tmp_path, monkeypatch, capsys):
    """Runs the job in an empty folder, on a terminal 80 wide, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*paths, csv=None, html=None, counts=None, scale=shared / "scale.json", features=None, **asked):
        paths, files = list(map(Path, paths)), [name and Path(name) for name in (csv, html, counts)]
        outputs = plan_outputs(paths, *files, asked.get("by", ""), asked.get("lines", []))
        request = Request(outputs, **{"lexicon": RESOURCES / "anachronisms.txt"} | asked)
        score(paths, request, scale, model_file(None, shared), features or Features(), shared / "store", 1)
        return capsys.readouterr().out

    return run
