"""The page and the deposit of one small study, made by the real workflow from a fake paid model."""

import base64
import json
import random
import re
import shutil
import zipfile
from pathlib import Path

import lxml.html
import pytest

from periodlab.core.job import Files
from periodlab.layout import ROOT
from periodlab.studies.publication.deposit import deposit
from periodlab.studies.publication.write_report import write_report
from tests.fixtures.browser import CHROMIUM, new_tab
from tests.fixtures.fake_openai import FakeOpenAI, fingerprint
from tests.llm.novels import ask, complete, server
from tests.workflow.study import Study

pytestmark = pytest.mark.xdist_group("report_page")

KEY = "sk-test-0123456789abcdef"
SCRIPT = "<script>document.title = 'run'</script>"
FORMULA = "=cmd|' /C calc'!A0"
MARKUP = "She drew <img src=x onerror=\"document.title = 'run'\"> on the <b>wall</b> that day."
LABEL = "Old <i>&amp;</i> {{ 7 * 7 }}"
HUMAN = "Only a person ever wrote of the quince that ripened behind the toll house."
SUBJECTS = ["The miller", "A tired girl", "Our neighbour", "He", "She", "Nobody"]
VERBS = ["carried", "had lost", "would mend", "never saw", "wanted", "painted"]
THINGS = ["the gate", "a green coat", "her own letter", "their boat", "some bread", "that lamp"]
PLACES = ["by the river", "before dawn", "in town", "without a word", "for the fair", "again"]
ADAPTER = {"style": "old", "base": "local", "corpora": [{"name": "old", "package": "resources/starter/novels.toml"}]}
LOCAL = {"name": "local", "backend": "transformers", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}


def prose(seed):
    choose = random.Random(seed).choice
    return " ".join(" ".join(map(choose, (SUBJECTS, VERBS, THINGS, PLACES))) + "." for _ in range(12))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("report")
    (folder := base / "my study").mkdir()
    (base / "old.txt").write_text(f"Write as they did. {SCRIPT}")
    for name, content in {"a": f"{HUMAN} {prose(1)}", "b": f"{HUMAN} {prose(2)}", "c": "", "d": ""}.items():
        (folder / f"{name}.txt").write_text(content)
    rows = [f"a.txt,{HUMAN},,pastiche,old", "b.txt,,,pastiche,plain", f"c.txt,,{SCRIPT},,", f"d.txt,,{FORMULA},,"]
    (folder / "books.csv").write_text("\n".join(["file,excerpt,title,workflow,condition", *rows]))
    tale = {"story": f"{HUMAN} {prose(3)} [Footnote: {HUMAN}]", "note": HUMAN, "shelf": "top"}
    (folder / "tales.jsonl").write_text(json.dumps(tale))
    (folder / "store/downloads").mkdir(parents=True)
    (folder / "store/downloads/book.txt").write_text(HUMAN)

    def reply(body):
        return HUMAN if "Modernise" in str(body) else f"{MARKUP} {prose(fingerprint(body))}"

    with FakeOpenAI(reply, KEY) as api, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STUDY_KEY", KEY)
        model = {"name": "hosted", "backend": "server", "dialect": "openai", "model": "novelist", "base_url": api.url}
        workflow = {"name": "pairs", "model": "hosted", "strategy": "paired", "premise_count": 3, "chapters": 1}
        config = {
            "corpora": [
                {"name": "ref", "counts": "resources/reference"},
                {"name": "mine", "manifest": "books.csv"},
                {"name": "tales", "table": "tales.jsonl"},
            ],
            "models": [model | {"api_key_env": "STUDY_KEY", "billed": True}],
            "budget": {"max_tokens": 10**7},
            "features": {"sample": {"min_words": 40}},
            "period": {
                "calibration": {"period": {"groups": ["c19"]}, "modern": {"groups": ["contemporary"], "label": SCRIPT}},
                "conditions": [{"name": "old", "label": LABEL, "prompts": ["../old.txt"]}, {"name": "plain"}],
                "control": "plain",
                "workflows": [workflow | {"words_per_chapter": 90}],
                "inference": {"bootstraps": 10, "permutations": 20, "marker_permutations": 10},
            },
        }
        study = Study(folder, config)
        complete(server(api, api_key_env="STUDY_KEY"), folder / "store", ask("Modernise this."))
        study.output, study.requests = study.run("deposit").output, len(api.billed)
    return study


@pytest.fixture
def copy(study, tmp_path, monkeypatch):
    shutil.copytree(study.folder.parent, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy/my study")


def section(page, name):
    return " ".join(lxml.html.parse(page).getroot().get_element_by_id(name).text_content().split())


def test_the_page_gives_the_tables_numbers_and_their_origins(study):
    page = study.folder / "results/report.html"
    assert "Report: results/report.html" in study.output
    effect = study.table("period/effects").query("scale == 'position' and workflow == 'pairs'").iloc[0]
    findings = section(page, "findings").replace("−", "-")
    assert findings.startswith(f"How far does “{LABEL}” move a language model’s prose? The map.")
    assert "The study is small: no comparison has more than 3 premises" in findings
    assert f"a change of {effect.difference:+.2f}, 95% interval {effect.low:.2f} to {effect.high:.2f};" in findings
    assert "2 texts were left out of every analysis" in section(page, "left-out")
    assert f"novelist was asked for 6 novels on 3 premises under {LABEL} and plain" in section(page, "methods")
    tokens = study.table("provenance/tokens").iloc[0]
    assert tokens["requests"] == study.requests
    assert tokens["completion_tokens"] == study.table("period/quality")["completion_tokens"].sum() + len(HUMAN.split())
    hashes = study.table("provenance/inputs").set_index("file")["sha256"]
    assert hashes["a.txt"] == study.table("corpora/mine/manifest").set_index("id")["sha256"]["a"]
    assert all(fact in section(page, "provenance") for fact in (hashes["../old.txt"], "spacy 3.", '"bootstraps": 10'))


def test_the_finding_is_printed_before_the_tables_are_made_and_again_at_the_end(study):
    early, summary = (
        (study.folder / "results" / name).read_text() for name in ("novels/pairs/finding.txt", "summary.txt")
    )
    events = ["] tell_finding pairs", early, "] write_report", summary]
    assert sorted(events, key=study.output.index) == events
    assert study.output.index("] tell_finding pairs") < study.output.index("] compare_conditions")
    assert early.strip().split("\n\n")[:2] == summary.split("\n\n")[:2] and "Its grammar reads like" in early
    assert " ".join(summary.split("\n\n")[0].split()) in section(study.folder / "results/report.html", "findings")


def test_a_table_keeps_its_labels_and_the_page_says_what_a_text_lost(study):
    assert study.table("period/scores").set_index("id").loc["tales-1", "label:shelf"] == "top"
    page = (study.folder / "results/report.html").read_text()
    assert re.findall(r"<li>(\S+): \d+% of its words were removed \((.*?)\)", page) == [("tales-1", "notes 15")]


def test_a_person_is_never_quoted_even_under_a_condition(study):
    assert "pastiche" in set(study.table("period/effects")["workflow"])
    assert "quince" not in (study.folder / "results/report.html").read_text()


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_in_a_browser_text_stays_text_images_load_and_nothing_is_fetched(study, tmp_path):
    page = shutil.copy(study.folder / "results/report.html", tmp_path / "alone.html")
    with new_tab(tmp_path / "profile") as tab:
        tab.call("Emulation.setDeviceMetricsOverride", width=360, height=740, deviceScaleFactor=1, mobile=False)
        tab.open(page)
        assert tab.evaluate("[...document.querySelectorAll('table')].some(table => table.checkVisibility())") is False
        assert tab.evaluate("[...document.querySelectorAll('blockquote')].filter(q => q.checkVisibility()).length") == 2
        # The phone's version of the map is narrower than a page.
        assert 1000 < tab.evaluate("document.images[0].naturalWidth") < 1200
        for paper in ({"paperWidth": 8.27, "paperHeight": 11.69}, {"paperWidth": 8.5, "paperHeight": 11}):
            printed = base64.b64decode(tab.call("Page.printToPDF", **paper)["data"])
            assert 1 <= len(re.findall(rb"/Type /Page\b", printed)) <= 2
        tab.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        shown = tab.evaluate("document.body.innerText")
        assert all(text in shown for text in (SCRIPT, FORMULA, MARKUP, LABEL))
        assert tab.evaluate("[document.title, document.scripts.length]") == ["periodlab report: period", 0]
        assert tab.evaluate("document.querySelectorAll('i, blockquote b, [onerror]').length") == 0
        images = tab.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
        assert len(images) >= 10
        assert all(width > 1000 and alt for width, alt in images)
        assert tab.evaluate("[...document.querySelectorAll('figure')].every(f => f.querySelector('figcaption'))")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert [url for url in tab.requests() if not url.startswith("data:")] == [page.as_uri()]
        links = tab.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    anchors = {f"#{name}" for name in lxml.html.parse(page).xpath("//@id")}
    assert all(link in anchors or (study.folder / "results" / link).is_file() for link in links)
    assert f"'{FORMULA}" in (study.folder / "results/period/excluded.csv").read_text()


@pytest.mark.parametrize("change", ["nothing", "other study", "setting", "prompt", "book"])
def test_a_study_that_was_not_asked_for_stays_only_while_it_is_current(copy, change):
    record, page = Path("results/provenance/config.json"), Path("results/report.html")
    before, settings = section(page, "period"), json.loads(record.read_bytes())
    if change == "other study":
        settings["simulation"] = {"corpora": ["mine"]}
    elif change == "setting":
        settings["period"]["calibration"]["c"] = 2
    elif change != "nothing":
        Path("../old.txt" if change == "prompt" else "b.txt").write_text("Something else.")
    record.write_text(json.dumps(settings))
    Path("a.txt").touch()
    # As a run that stopped half way may leave it.
    Path("results/period/effects.csv").write_text("not to be read")
    provenance = Files(record.with_name(name) for name in ("report.json", "inputs.csv", "tokens.csv"))
    write_report(record, {}, {}, page, page.with_name("summary.txt"), provenance)
    if change in ("nothing", "other study"):
        assert section(page, "period") == before
        assert ("simulation study is not in this report" in section(page, "findings")) == (change == "other study")
    else:
        assert "The period study is not in this report: the code, its settings or" in section(page, "findings")
        assert "<figure" not in page.read_text().partition('id="provenance"')[0]


def test_a_target_waits_for_its_own_study_alone(study, tmp_path):
    simulation = {"corpora": ["genres"]}
    corpora = [study.config["corpora"][0], {"name": "genres", "package": "resources/starter/genres.toml"}]
    period = study.config["period"] | {"conditions": [{"name": "plain"}]}
    config = {"corpora": corpora, "models": [*study.config["models"], LOCAL], "period": period}
    config["features"] = study.config["features"]
    three = Study(tmp_path, config | {"adapter": ADAPTER, "simulation": simulation})
    marks = {"plot_scale", "train_adapter", "embed_texts", "write_report"}
    for targets, others in (["period"], {"plot_scale"}), (["simulation", "adapter"], {"train_adapter", "embed_texts"}):
        planned = set(re.findall(r"^(\w+) +\d+$", three.run("-n", *targets).output, re.MULTILINE))
        assert planned & marks == others | {"write_report"}


def test_the_deposit_has_no_human_words_keys_or_logs(study):
    with zipfile.ZipFile(study.folder / "results/deposit.zip") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert not [name for name, data in contents.items() if b"quince" in data or KEY.encode() in data]
    assert not [name for name in contents if ".." in name or name.startswith("/") or "log" in Path(name).suffix]
    assert {Path(name).name: data.decode() for name, data in contents.items() if "/texts/" in name} == study.novels()
    assert b"Human books" in contents["README.md"]
    assert b"budget" not in contents["config.yaml"]
    assert {"published/report.html", "published/period/effects.csv"} <= contents.keys()


def test_the_deposit_takes_only_the_adapters_tables_of_numbers(copy):
    private = ["targets.jsonl", "passages.csv", "dropped.csv", "gate_pairs.csv", "rewritten/mine/fates.csv"]
    files = [Path("results/adapter", name) for name in [*private, "adapters/main/adapter_config.json", "gate.csv"]]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    deposit(Path("results/provenance/config.json"), {"adapter": list(map(str, files))}, [], [], Path("out.zip"))
    with zipfile.ZipFile("out.zip") as archive:
        assert [name for name in archive.namelist() if "adapter" in name] == ["published/adapter/gate.csv"]


def test_the_study_reruns_from_its_deposit_with_no_books_key_or_model(study, tmp_path):
    shutil.unpack_archive(study.folder / "results/deposit.zip", tmp_path)
    again = Study(tmp_path, {})
    work = again.run("results/period/effects.csv", "--configfile", "config-counts.yaml")
    assert (work.requests, work.models_loaded) == (0, 0)
    assert again.novels() == study.novels()
    assert again.table("period/effects").equals(study.table("period/effects"))


def test_snakemakes_own_report_has_the_captions(study, tmp_path):
    study.run("--report", tmp_path / "own.html")
    page = (tmp_path / "own.html").read_text()
    assert all(words in page for words in ("Where every text lies on the scale", "Means count each premise once"))


def test_every_caption_is_used_and_every_exhibit_has_one():
    folder = ROOT / "resources/report"
    calls = [re.findall(r'(?:figure|table)\("([\w/]+)"', path.read_text()) for path in folder.glob("*.html")]
    shown = {"/".join(name.split("/")[-3 if "/figures/" in name else -2 :]) for names in calls for name in names}
    assert shown == {str(path.relative_to(folder / "captions").with_suffix("")) for path in folder.rglob("*.rst")}


def test_a_run_with_nothing_to_do_repeats_no_finding(study):
    assert "Its grammar reads like" not in study.run().output
