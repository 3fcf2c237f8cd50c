import random
import re
from collections import Counter
from pathlib import Path

import pytest

from periodlab.cli.checks.simulation_checks import simulation_roles
from periodlab.cli.checks.study_checks import check_study, make_plan
from periodlab.config.load import load_study
from periodlab.config.models import BatchModel
from periodlab.config.simulation import Writing
from periodlab.core.errors import UserError
from periodlab.core.tables import read_table
from periodlab.corpus.manifest import NO_FILE, Text, read_manifest, write_manifest
from periodlab.layout import RESOURCES
from periodlab.llm.forecast import load_forecasts
from periodlab.studies.simulation.write.author_names import names_author
from periodlab.studies.simulation.write.biographies import write_biographies
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.chapters import write_chapters
from periodlab.studies.simulation.write.forecast_chapters import forecast
from periodlab.studies.simulation.write.list_books import join_corpora
from periodlab.studies.simulation.write.orders import orders
from periodlab.studies.simulation.write.planning import chapter_paragraphs
from periodlab.studies.simulation.write.unmasking import unmask
from tests.fixtures.fake_openai import FakeOpenAI, fingerprint

PRESET = RESOURCES / "presets/simulation.yaml"
AUTHORS = ["Wilkie Collins", "Collins, Wilkie", "Anna Katharine Green", "Arthur Conan Doyle", "Mary Braddon"]
PARTS = ["system", "biography", "year", "length", "aim", "plan"]
EVENTS = [{"name": "left", "text": "At twenty you sailed away."}, {"name": "stayed"}]
ROW = {"genres": ["crime"], "models": ["m"], "chapters": 3, "words": 70, "max_tokens": 500}
DESIGN = [
    {"prompt": "full", "years": [1890], "ablate": PARTS, **ROW},
    {"prompt": "voyage", "events": EVENTS, **ROW},
    {"prompt": "basic", "style": "basic", **ROW},
]
STORY = [
    "The ferry left without her, and she watched it go.",
    "“Plan: none,” she said, and she walked back up the hill.",
]
CHAPTER = "\n\n".join(STORY)


def reply(body):
    prompt, rng = body["messages"][-1]["content"], random.Random(fingerprint(body))
    filler = " ".join(rng.choices(["the", "rain", "fell", "on", "her", "road", "and", "she", "waited"], k=40))
    if author := re.search(r"very like (.*?), and sketch", prompt):
        refused = "Braddon" in author[1]
        return "I can't help with that." if refused else f"You were born where {filler}. You admire {author[1]}."
    if "Who is the real novelist" in prompt:
        return "**Wilkie Collins**\nOr perhaps Arthur Conan Doyle."
    return f"## Plan\n\nA secret scheme.\n\n## Chapter One\n\nThen {filler}."


class Study:
    def __init__(self, folder, api):
        self.folder, self.api = folder, api
        self.model = BatchModel(name="m", model="m", backend="openai_batch", base_url=api.url, poll_seconds=0.005)
        self.writing = Writing(biographies={"model": "m", "guesser": "m"}, design=DESIGN, min_words=20, retries=1)
        self.list(AUTHORS)

    def list(self, authors):
        write_manifest(self.folder / "books.csv", [Text(name, NO_FILE, author=name, genre="crime") for name in authors])

    def forecast(self):
        forecast(self.writing, [self.model], self.folder / "books.csv", self.folder, self.folder / "forecast.json")
        return load_forecasts(self.folder / "forecast.json")

    def run(self):
        here, start = self.folder, (self.writing, self.model)
        write_biographies(*start, here / "books.csv", here, "cpu", here / "lives.json")
        unmask(*start, here / "lives.json", here, "cpu", here / "lives.csv")
        write_chapters(*start, [here / "lives.json"], here, "cpu", here / "texts", here / "made.csv", here / "q.csv")
        return read_manifest(here / "made.csv")


@pytest.fixture
def study(tmp_path):
    with FakeOpenAI(reply) as api:
        yield Study(tmp_path, api)


def test_the_design_is_written_within_its_forecast_and_bought_once(study):
    before = study.forecast()
    texts = study.run()
    assert [(item.unit, item.unfinished) for item in before] == [("biographies", 4), ("guesses", 4), ("chapters", 30)]
    assert len(study.api.billed) == 5 + 3 + 30 <= sum(item.bound.requests for item in before)
    caps = sum(body["max_completion_tokens"] for body in study.api.billed)
    sent = sum(len(message["content"].encode()) for body in study.api.billed for message in body["messages"])
    assert caps <= sum(item.bound.completion_tokens for item in before)
    assert sent <= sum(item.bound.prompt_tokens for item in before)
    assert study.run() == texts
    assert len(study.api.billed) == 38
    assert [item.bound.tokens for item in study.forecast()] == [0, 0, 0]

    assert all(re.fullmatch(r"Then [a-z ]+\.\n", text.file.read_text()) for text in texts)
    personas = {
        name: [text.persona for text in texts if text.condition == name] for name in {t.condition for t in texts}
    }
    assert personas["full"] == personas["full-no-plan"] == personas["full-no-year"]
    assert personas["basic"] == personas["full-no-biography"] == [""] * 3
    pairs = Counter((text.pair, text.persona) for text in texts if text.pair)
    assert list(pairs.values()) == [2, 2, 2]

    lives = read_table(study.folder / "lives.csv").set_index("persona")
    assert lives["unmasked"].dropna().to_dict() == {AUTHORS[1]: True, AUTHORS[2]: False, AUTHORS[3]: False}
    assert lives.loc["Mary Braddon", "fault"] == "the model refused"
    assert "Mary Braddon" not in {text.persona for text in texts}
    assert not lives["biography"].str.contains("admire").any()


def test_one_more_author_changes_only_the_chapters_that_draw_them(study):
    before = study.run()
    study.list([*AUTHORS, "Gaston Leroux"])
    kept = [(old, new) for old, new in zip(before, study.run(), strict=True) if new.persona != "Gaston Leroux"]
    assert any(old.persona for old, _ in kept)
    assert all(old == new for old, new in kept)


def test_an_ablation_takes_out_its_own_part_alone(study):
    marks = dict(zip(PARTS, ["accomplished", "LIFE", "1890", "70 words", "best books of its", "planning"], strict=True))
    prompts = Prompts(study.writing, study.model)
    for order in orders(study.writing, "m"):
        request = prompts.chapter(order, "LIFE {{ year }}" * order.has("biography"))
        text = " ".join(message.content for message in request.messages)
        if order.arm.prompt == "full":
            assert {part for part, mark in marks.items() if mark not in text} == {order.without} - {None}
        elif order.event:
            assert f"LIFE {{{{ year }}}} {order.event.text}".strip() + "\n" in text
        else:
            assert text == "Write the opening chapter of a new crime novel."


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "<think>Plan it.</think>{}",
        "<plan>She will miss the boat.</plan>\n{}",
        "- Find a voice\n- Keep it spare\n- End on a turn\n\n{}",
        "Here is the chapter:\n\n1. Find a voice.\n2. Keep it spare.\n\n# Chapter 1\n\n{}",
        "[x] Find a voice.\n\n{}",
        "**Checklist:**\nFind a voice that suits her.\n\n---\n\n{}",
        "Plan: She misses a boat and finds a brother.\n\nCharacters:\nAda, a clerk of forty.\n\nChapter One\n\n{}",
        "## Novel Outline\n\nChapter 1: She misses it.\n\nChapter 2: She stays on.\n\n## Chapter 1: The Ferry\n\n{}",
        "{}\n\n### Character sheet\n\nAda is a clerk.",
        "Chapter One\n\nThe Plan\n\n{}",
    ],
)
def test_plans_never_reach_the_chapter(reply):
    assert chapter_paragraphs(reply.format(CHAPTER)) == STORY


@pytest.mark.parametrize(
    "reply", ["My plan:\nShe misses it.\n\n{}", "Outline\n\nChapter 1\n\n{}\n\nChapter 2\n\nMore."]
)
def test_a_plan_with_no_clear_end_yields_nothing(reply):
    assert chapter_paragraphs(reply.format(CHAPTER)) == []


@pytest.mark.parametrize(
    ("guess", "author", "right"),
    [
        ("The novelist is Emile Zola.", "Zola, Émile", True),
        ("Wells", "H. G. Wells", True),
        ("Herbert George Wells", "Wells, H. G.", True),
        ("Sheridan Le Fanu", "Sheridan LeFanu", True),
        ("Alexandre Dumas", "Alexandre Dumas, Jr.", True),
        ("Anne Brontë", "Charlotte Brontë", False),
        ("A writer from London", "Jack London", False),
        ("Jane Porter", "Jane Austen", False),
    ],
)
def test_a_guess_is_matched_to_the_author(guess, author, right):
    assert names_author(guess, author) is right


def test_the_preset_is_the_papers_design():
    *others, writers = simulation_roles(plan := make_plan([PRESET]))
    listed = [order for model in writers for order in orders(plan.study.simulation, model.name)]
    assert len({order.id for order in listed}) == 3800
    assert Counter(order.prompt for order in listed) == {"complex": 2300, "basic": 1500}
    assert sum(order.year is not None for order in listed) == 1200
    assert {model.backend for model in [*others, *writers]} == {"openai_batch"}


ARM = {"prompt": "p", "genres": ["PW"], "models": ["gpt-5"], "chapters": 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"corpora": ["conlt"]}, "did you mean conlit"),
        ({"design": [ARM | {"models": ["gpt5"]}]}, "did you mean gpt-5"),
        ({"design": [ARM | {"genres": ["western"]}]}, "no genre of human texts is named western"),
        ({"design": [ARM, ARM]}, "has p, pw, gpt-5, undated twice"),
        ({"design": [ARM, ARM | {"years": [2000], "words": 99}]}, "differ in style, words"),
        ({"design": [ARM | {"ablate": ["year"]}]}, "no year to ablate"),
        ({"design": [ARM | {"events": EVENTS[:1]}]}, "exactly two"),
        ({"design": [ARM | {"models": ["gpt-3.5-turbo"]}]}, "raise its context_tokens"),
        ({"design": [ARM | {"sampling": {"top_k": 5}}]}, "does not honour top_k"),
        ({"templates": {"complex": "resources/prompts/simulation/basic.txt"}}, "is the same without its biography"),
        ({"biographies": None}, "add `biographies`"),
        ({"metadata": None}, "no human text has a genre"),
        ({"lexical": {"background": ["fiction"]}}, "no group is named fiction"),
    ],
)
def test_faults_are_named_before_any_job(settings, message):
    with pytest.raises(UserError, match=message):
        check_study(load_study([PRESET], {"simulation": settings}))


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), ("\t", "utf-16"), (";", "cp1252")])
def test_conlit_metadata_finds_copies_in_any_format(tmp_path, separator, encoding):
    rows = ["ID|Category|Genre|Genre2|Pubdate|Author_Last|Author_First|Work_Title"]
    rows += [
        "1878_Green.txt|FIC|MY|NA|1878|Green|AnnaKatharine|TheLeavenworthCase",
        "z.txt|FIC|pw|NA|1885|Zola|Émile|Germinal",
    ]
    (table := tmp_path / "meta.csv").write_text("\n".join(rows).replace("|", separator), encoding=encoding)
    books = [Text(name, Path(name)) for name in ("1878_green.EPUB", "stray.txt")]
    found, missing, stray = join_corpora({"own": books}, load_study([PRESET]).simulation.genres, table)
    assert (found.file, found.author, found.year, found.group) == (books[0].file, "Anna Katharine Green", 1878, "FIC")
    assert (missing.author, missing.genre, missing.file) == ("Émile Zola", "PW", NO_FILE)
    assert (found.excluded, stray.excluded) == ("", "not in meta.csv")
    with pytest.raises(UserError, match="no book is named as in the ID column"):
        join_corpora({"own": books[1:]}, [], table)
