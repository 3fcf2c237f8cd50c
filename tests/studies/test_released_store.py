"""A store that the first release filled still gives the same texts, with no request."""

import shutil
from pathlib import Path

import pytest

from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.corpus.manifest import NO_FILE, Text, write_manifest
from periodlab.studies.period.generate.novel import load_novels
from periodlab.studies.period.generate.write_novels import write
from periodlab.studies.publication.answers import answer_keys, records
from periodlab.studies.simulation.write.biographies import load_biographies, write_biographies
from periodlab.studies.simulation.write.chapters import write_chapters
from tests.fixtures.fake_openai import FakeOpenAI

RELEASED = Path(__file__).parents[1] / "fixtures/released"
NOVEL = {"model": "m", "premise_count": 1, "chapters": 2, "words_per_chapter": 40, "note_words": 30, "parts": 1}
ROW = {"genres": ["crime"], "models": ["m"], "chapters": 2, "words": 40, "max_tokens": 500}
SETTINGS = {
    "period": {
        "calibration": {"period": {"groups": ["a"]}, "modern": {"groups": ["b"]}},
        "conditions": [
            {"name": "period", "prompts": ["resources/prompts/conditions/victorian.txt"]},
            {"name": "control"},
        ],
        "workflows": [{"name": name, "strategy": name, **NOVEL} for name in ("chapters", "paired", "chunked")],
    },
    "simulation": {
        "corpora": ["books"],
        "biographies": {"model": "m", "guesser": "m"},
        "min_words": 20,
        "design": [{"prompt": "full", "years": [1890], **ROW}, {"prompt": "basic", "style": "basic", **ROW}],
    },
}


@pytest.fixture
def study(tmp_path):
    shutil.copytree(RELEASED / "store", tmp_path / "store")
    books = [Text(name, NO_FILE, author=name, genre="crime") for name in ("Wilkie Collins", "Anna Katharine Green")]
    write_manifest(tmp_path / "results/simulation/books.csv", books)
    with FakeOpenAI() as api:
        model = {"name": "m", "backend": "server", "dialect": "openai", "model": "gpt-5.5", "base_url": api.url}
        yield Study(models=[model], store=tmp_path / "store", results=tmp_path / "results", **SETTINGS)
    assert not api.calls


def test_each_strategy_replays_the_same_novels(study, tmp_path):
    for assignment in study.assignments():
        write(assignment, 0, study.store, "cpu", tmp_path / "novels.json")
        assert load_novels(tmp_path / "novels.json") == load_novels(
            RELEASED / f"written/{assignment.workflow.name}.json"
        )


def test_the_simulation_replays_the_same_biographies_and_chapters(study, tmp_path):
    start, place, lives = (study.simulation, study.models[0]), (study.store, "cpu"), tmp_path / "lives.json"
    write_biographies(*start, study.results / "simulation/books.csv", *place, lives)
    write_chapters(*start, [lives], *place, tmp_path / "texts", tmp_path / "made.csv", tmp_path / "quality.csv")
    assert load_biographies(lives) == load_biographies(RELEASED / "written/lives.json")
    now, then = (
        {file.name: file.read_text() for file in root.glob("texts/*")} for root in (tmp_path, RELEASED / "written")
    )
    assert now == then and len(now) == 4


def test_a_deposit_takes_the_answers_of_its_own_studies_and_needs_them_all(study):
    ((folder, novels),) = answer_keys(study, study.assignments(), simulation=False).items()
    simulation = answer_keys(study, [], simulation=True)[folder]
    stored = {line for path in folder.glob("*.records") for line in path.read_bytes().splitlines(True)}
    assert novels and simulation and novels.isdisjoint(simulation)
    assert set(records(folder, novels)) < set(records(folder, novels | simulation)) == stored
    shutil.rmtree(folder)
    with pytest.raises(UserError, match="lacks answers of m"):
        answer_keys(study, [], simulation=True)
