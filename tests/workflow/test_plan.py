from pathlib import Path

import pytest

from periodlab.cli.checks.study_checks import make_plan
from periodlab.config.load import default_config
from periodlab.core.errors import UserError
from periodlab.layout import ROOT

CONFIG = """\
corpora:
  - {name: reference, counts: resources/reference}
models:
  - {name: small, backend: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct}
period:
  calibration: {period: {groups: [c19]}, modern: {groups: [contemporary]}}
  conditions:
    - {name: old, prompts: [resources/prompts/conditions/victorian.txt]}
    - {name: plain}
  control: plain
  workflows:
    - {name: pairs, model: small, strategy: paired, chapters: 2, words_per_chapter: 300}
"""


def plan_of(text, encoding="utf-8"):
    Path("config.yaml").write_text(text, encoding=encoding)
    return make_plan([Path("config.yaml")])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("corpora:", "corpra:", "unknown key `corpra`; did you mean `corpora`?"),
        ("chapters: 2", "chapers: 2", "unknown key `period.workflows[pairs].chapers`; did you mean `chapters`?"),
        ("chapters: 2", "temperature: 1", "it belongs under `period.workflows.sampling`"),
        ("backend: transformers", "backend: transformers, precison: nf4", "`models[small].precison`; did you mean"),
        ("backend: transformers", "backend: transformer", "'transformers'"),
        ("strategy: paired, ", "", "`period.workflows[pairs].strategy` is missing"),
        ("chapters: 2", "chapters: two", "`period.workflows[pairs].chapters` is 'two'"),
        ("chapter: 300", "chapter: 50", "asks for novels of 100 words, and one under 150 is not measured"),
        ("groups: [c19]", "years: [1750, 2010]", "on both sides; give them `years` that do not meet"),
        ("groups: [c19]", "label: Old", "a side needs `groups`, `years` or both"),
        ("  control:", "  dating: {groups: [modern_historical]}\n  control:", "by 21 authors, and needs 40"),
        ("victorian.txt", "victoria.txt", "victoria.txt does not exist"),
        ("[c19]", "[C19]", "no group is named C19; did you mean c19?"),
        ("[c19]", "c19", "`period.calibration.period.groups` takes a list"),
        ("[c19]", "[c19], years: 1837-1900", "takes a pair, such as [1837, 1900]"),
        ("[c19]", "[c19], years: [1600, 1700]", "the period side (c19 1600-1700) has 0 and needs 5"),
        ("{name: plain}", "{name: plain, label: Plain, modern}", "put a value that has a comma in quotes"),
        ("[contemporary]", "[c19]", "has the group c19 on both sides"),
        ("control: plain", "control: plane", "no condition is named plane; did you mean plain?"),
        ("  control: plain\n", "", "`period.control` is missing; set it to one of old, plain"),
        ("  control", "  compare: {by: Auther}\n  control", "no label is named auther; did you mean author?"),
        ("model: small", "model: tiny", "no model is named tiny; use small"),
        ("{name: plain}", "{name: OLD}", "two of `conditions` are named old"),
        ("name: pairs", "name: my pairs", "use only letters, digits"),
        ("name: pairs", "name: reference", "names both a workflow and a corpus"),
        ("models:", "period: {}\nmodels:", "line 6: `period` is set twice"),
        ("  control", "\tcontrol", "config.yaml, line 10"),
        ("models:", "store: results/store\nmodels:", "`store` is inside `results`"),
        ("models:", "features: {sample: {words: 5000}}\nmodels:", "counted with other feature settings: `sample`"),
    ],
)
def test_a_fault_is_named_in_one_line(old, new, message):
    with pytest.raises(UserError) as error:
        plan_of(CONFIG.replace(old, new, 1))
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_means_the_same_however_it_is_saved(encoding):
    text = CONFIG + "labels: {old: À la Brontë, c19: Romans du siècle dernier}  # “café”\n"
    assert plan_of(text.replace("\n", "\r\n"), encoding).study == plan_of(text).study


def test_the_starter_never_stands_in_for_a_config_that_was_meant(tmp_path, monkeypatch):
    assert default_config() == ROOT / "config.yaml"
    Path("Config.yml").write_text(CONFIG)
    with pytest.raises(UserError, match=r"rename Config\.yml"):
        default_config()
    Path("Config.yml").rename("config.yaml")
    (tmp_path / "books").mkdir()
    monkeypatch.chdir("books")
    with pytest.raises(UserError, match="inside the study"):
        default_config()


def test_unknown_authors_are_asked_for_before_any_job():
    Path("books").mkdir()
    for number in range(5):
        Path(f"books/{number}.txt").write_text("It rained.")
    config = CONFIG.replace("[contemporary]", "[mine]").replace("models:", "  - {name: mine, folder: books}\nmodels:")
    with pytest.raises(UserError, match="the authors of 5 of the 5 modern texts are unknown"):
        plan_of(config)
    assert len(plan_of(config.replace("folder: books", "folder: books, authors: all_different")).texts["mine"]) == 5


def test_a_key_pasted_into_the_config_is_not_repeated():
    server = "backend: server, dialect: openai, "
    for setting in ("api_key: sk-hidden", "api_key_env: sk-hidden"):
        with pytest.raises(UserError) as error:
            plan_of(CONFIG.replace("backend: transformers", server + setting))
        assert "sk-hidden" not in str(error.value)


def test_the_starter_buys_nothing_and_uses_every_strategy():
    plan = make_plan([ROOT / "config.yaml"])
    assert not any(model.paid for model in plan.study.models)
    assert {item.workflow.strategy for item in plan.assignments.values()} == {"chapters", "paired", "chunked"}
    assert [corpus.name for corpus in plan.calibration_corpora] == ["reference"]
