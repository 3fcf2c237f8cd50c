"""The opening sentences, for each kind of result. The period study's come from the real tests of significance."""

import lxml.html
import numpy as np
import pandas as pd
import pytest

from periodlab.config.inference import Inference
from periodlab.config.study import Study
from periodlab.core.tables import write_table
from periodlab.report.exhibits import Exhibits
from periodlab.studies.adapter.finding import QUESTION, arrival_sentence
from periodlab.studies.adapter.page import by_interval
from periodlab.studies.period.compare.compare_conditions import comparison_tables
from periodlab.studies.period.finding import Findings
from periodlab.studies.period.sentences import Telling, faults, smallness
from periodlab.studies.publication.render import Renderer
from periodlab.studies.simulation.page import tally

BOOKS = {"name": "books", "package": "resources/starter/novels.toml"}
SIDES = {"period": {"groups": ["a"], "label": "Pulp"}, "modern": {"groups": ["b"], "label": "Today"}}
STUDY = Study(
    period={"calibration": SIDES, "control": "plain"},
    adapter={"style": "pulp", "base": "m", "corpora": [BOOKS]},
    simulation={"corpora": ["books"]},
)
THAN = "than the human texts of their genre"
LABELS = {"noir": "Noir", "plain": "Unmarked", "w0": "First"}
TEMPLATES = Renderer(STUDY, LABELS).templates


def text(html):
    return " ".join(lxml.html.fromstring(f"<div>{html}</div>").text_content().split())


def scores(effects, premises, treated=None, words=5000, first=0):
    """A workflow for each effect. The control's mean is 0.1, and the noise cancels in each mean."""
    noise = np.linspace(-0.05, 0.05, premises) * (premises > 1)
    rows = [
        (f"w{number}", condition, f"p{premise}", position)
        for number, effect in enumerate(effects, first)
        for premise in range(premises)
        for condition, position in (("plain", 0.1 + noise[premise]), ("noir", 0.1 + effect - noise[premise]))
        if treated is None or (condition == "noir") == (premise < treated)
    ]
    table = pd.DataFrame(rows, columns=["workflow", "condition", "premise", "position"])
    same = dict.fromkeys(("pas", "margin"), table["position"])
    same |= {"year": 2000 - 100 * table["position"], "strangeness_ratio": 0.7 + table["position"]}
    ids = table["workflow"] + "-" + table.index.astype(str)
    return table.assign(id=ids, pair="", variant="primary", words=words, repetition=0.0, rests_on="", **same)


def found(folder, table, pending=0):
    made = comparison_tables(table, "plain", Inference(bootstraps=100, permutations=2000), 1, pending)
    for name in (names := ("effects", "paired", "across_workflows")):
        write_table(folder / f"{name}.csv", made[name])
    return Findings.read(*map(Exhibits(folder, {}).read, names))


def telling(table):
    return Telling(table, LABELS, "Pulp", "Today", 0.95)


def say(folder, table, pending=0):
    return " ".join(map(str, telling(table).summary(found(folder, table, pending))))


# One real effect, beside two workflows that are too small to show anything.
STARTER = pd.concat([scores([0.02, -0.01], 4, first=1), scores([0.6], 10)], ignore_index=True)


@pytest.mark.parametrize(
    ("table", "opening", "also"),
    [
        (
            STARTER,
            "“Noir” moved the prose of First toward “Pulp”: it lies at 0.70, against 0.10 under “Unmarked”, where "
            "“Today” is 0 and “Pulp” is 1 (a change of +0.60, 95% interval 0.5",
            "10 of 10 pairs rose; p = 0.0059, allowing for 3 comparisons). Its grammar reads like that of 1930, "
            "against 1990; its strangeness is 1.40, against 0.80, and 10 of its 10 texts are stranger than 95% of real "
            "novels. In the other 2 comparisons, w1 (+0.02) and w2 (−0.01) had too few premises to tell.",
        ),
        (scores([-0.3], 12), "“Noir” moved the prose of First away from “Pulp”", "none of its 12 texts is stranger"),
        (scores([0], 12), "There is no clear evidence that “Noir” moved", "(either gap could be chance)"),
        (scores([0.9], 5), "There are too few premises to tell", "5 of 5 pairs rose)."),
        (scores([0.9], 6), "“Noir” moved the prose of First toward", "p = 0.031)."),
        (
            scores([0.05, 0, 0], 10),
            "“Noir” may have moved the prose of First toward",
            "w1 (0.00) and w2 (0.00) showed no",
        ),
        (scores([0.3], 1), "The study cannot tell whether “Noir” moved", "(a change of +0.30)."),
        (scores([0.3] * 24, 11, treated=1), "The study cannot tell whether “Noir” moved", "24 of 24 workflows rose"),
        (
            scores([0.3] * 21 + [0.5, 0, -0.2], 10),
            "“Noir” moved the average prose of 24 workflows toward “Pulp”",
            "Taken one by one, 22 moved clearly toward “Pulp”; 1 moved clearly away from “Pulp”; 1 showed no clear",
        ),
        # Seven pairs give p = 0.016, which is 0.094 in a family of six.
        (
            scores([0.3] * 6, 7),
            "“Noir” moved the average prose of 6",
            "Taken one by one, 6 had too few premises to tell",
        ),
        (
            scores([0.4, -0.3], 10),
            "“Noir” moved the prose of First toward",
            "w1 (−0.30) moved clearly away from “Pulp”",
        ),
        (scores([0.3], 4, treated=4), "No conditions could be compared", "no scored text under the"),
    ],
    ids="starter away null five six borderline lone one_premise many holm opposed no_control".split(),  # noqa: SIM905
)
def test_the_period_finding(tmp_path, table, opening, also):
    said = say(tmp_path, table)
    assert said.startswith(opening)
    assert also in said
    assert not {"nan", "None"} & set(said.replace("(", " ").replace(",", " ").split())


def test_a_borderline_workflow_is_not_averaged_with_much_smaller_ones(tmp_path):
    result = found(tmp_path, pd.concat([scores([0.05], 10), scores([0.3, 0.3], 4, first=1)], ignore_index=True))
    assert result.averages[0].clear
    assert (result.lead.workflows, result.lead.verdict) == (("w0",), "borderline")


def test_the_first_workflows_finding_allows_for_the_comparisons_to_come(tmp_path):
    assert "p ≤ 0.0059, allowing for 3 comparisons" in say(tmp_path, scores([0.6], 10), pending=2)


@pytest.mark.parametrize(("workflows", "said"), [(2, "too few, or differ too much"), (6, "can be expected to move")])
def test_only_enough_workflows_speak_for_others(tmp_path, workflows, said):
    table = scores(np.linspace(0.3, 0.4, workflows), 10)
    assert said in " ".join(telling(table).checks(found(tmp_path, table).averages[0]))


@pytest.mark.parametrize(
    ("premises", "words", "said"), [(10, 2000, ""), (9, 2000, "more than 9 premises."), (10, 600, "only 600 words.")]
)
def test_few_premises_or_short_texts_make_a_small_study(tmp_path, premises, words, said):
    table = scores([0.3], premises, words=words)
    assert [said in text for text in smallness(table, found(tmp_path, table).moves)] == [True] * bool(said)


def test_uneven_losses_loops_and_lone_features_are_told():
    table = scores([0.3], 10)
    gone = table[:6].assign(left_out_of="every analysis")
    assert telling(table[6:]).losses(gone, "plain") == []
    assert telling(table.drop([1, 3])).losses(gone.loc[[1, 3]], "plain") == [
        "First lost 2 of 10 texts under “Noir” but none of 10 under “Unmarked”, so only the survivors are compared."
    ]
    assert faults(table) == []
    table.loc[4, ["repetition", "rests_on"]] = [0.75, "word:upon"]
    assert faults(table) == [
        "In w0-4, 75% of the words are repeated passages.",
        "In 1 text, the position rests on a single feature (“upon”).",
    ]


def place(condition, position, strangeness, reach=0.1, units=6, words=5000):
    row = {
        "condition": condition,
        "texts": units,
        "units": units,
        "words": units * words,
        "year": 2000 - 100 * position,
    }
    for name, value in (("position", position), ("strangeness_ratio", strangeness)):
        row |= {name: value, f"{name}_low": value - reach, f"{name}_high": value + reach}
    return row


@pytest.mark.parametrize(
    ("rewrites", "prompted", "share", "answer"),
    [
        (
            (0.9, 0.8),
            (0.9, 1.5),
            0.9,
            "Yes: its rewrites of 6 novels, with 90% of their words in changed paragraphs, lie",
        ),
        ((0.9, 0.8), (0.9, 0.8), 0.9, "It arrives, but so does prompting"),
        ((0.9, 0.8), (0.9, 1.0), 0.9, "It arrives, but the numbers cannot tell"),
        ((0.9, 1.4), (0.9, 1.5), 0.9, "No, it too only imitates"),
        ((0.2, 0.8), (0.9, 1.5), 0.9, "No, it does not get halfway to “Pulp”"),
        ((0.9, 0.8, 0.5), (0.9, 1.5), 0.9, "The numbers cannot tell"),
        ((0.9, 0.8, 0.1, 1), (0.9, 1.5), 0.9, "The numbers cannot tell"),
        ((0.9, 0.8, 0.1, 6, 600), (0.9, 1.5), 0.9, "The numbers cannot tell, since in texts this short"),
        ((0.1, 0.8), (0.9, 1.5), 0.0, "The numbers cannot tell: no changed paragraph"),
    ],
)
def test_whether_the_adapter_arrives_follows_the_intervals(rewrites, prompted, share, answer):
    rows = [place("noir", *prompted), place("adapter", *rewrites), place("plain", 0.1, 1.2)]
    said = arrival_sentence(rows, "adapter", "plain", telling(pd.DataFrame({"share_rewritten": [share]})))
    assert str(said).startswith(f"{QUESTION} {answer}")


@pytest.mark.parametrize(
    ("low", "high", "passages", "opening"),
    [
        (0.1, 0.5, 10, "The adapter moved modern paragraphs toward “Pulp”"),
        (-0.5, -0.1, 600, "The adapter moved modern paragraphs away from “Pulp”"),
        (-0.1, 0.5, 600, "There is no clear evidence"),
        (0.1, 0.5, 9, "There are too few paragraphs"),
        (None, None, 600, "There are too few paragraphs"),
    ],
)
def test_the_adapter_finding_follows_the_interval(low, high, passages, opening):
    row = {"position": 0.4, "position_shift": high or 0.3, "position_shift_low": low, "position_shift_high": high}
    row |= {"passages": passages, "fact_failures": 0.2, "length_ratio": 1.1, "unchanged": 0.05}
    row["verdict"] = by_interval(row, "position_shift", passages)
    facts = {"systems": dict.fromkeys(("adapter", "adapter_best", "modern", "period"), row), "contrasts": {}}
    # What users get is the checked rewrite.
    facts["systems"]["adapter"] = row | {"verdict": "higher", "position": 9}
    facts |= {"judge": {"auc": 0.55, "auc_low": 0.45, "auc_high": 0.65}, "few_inputs": False, "few_pairs": False}
    module = TEMPLATES.get_template("adapter.html").make_module(facts | {"join": None, "QUESTION": QUESTION})
    assert f"The numbers cannot tell, since it was given no novels to rewrite. {opening}" in text(module.sentences())
    assert "does not clearly tell period from modern" in text(module.in_words())


@pytest.mark.parametrize(
    ("results", "opening"),
    [
        ([(0.1, 0.01)], f"Generated texts are less varied {THAN}. "),
        ([(-0.1, 0.01)] * 5 + [(0.1, 0.2)], f"In 5 of the 6 groups tested, generated texts are more varied {THAN}."),
        ([(0.1, 0.01), (-0.1, 0.01)], "Some generated groups are less varied"),
        ([(0.1, 0.06)], "Generated texts may be more or less varied"),
        ([(0.01, 0.6)], "There is no clear evidence"),
        ([(0.1, None)], "There are too few authors or biographies"),
        ([], "No generated group could be compared"),
    ],
)
def test_the_simulation_finding_follows_the_adjusted_tests(results, opening):
    assert simulate({"whole": results} if results else {}).startswith(opening)


def test_the_simulation_finding_says_if_matching_lengths_removes_it():
    assert "but not clearly so once lengths are matched." in simulate({"whole": [(0.1, 0.01)], "500": [(0.1, 0.3)]})
    assert "but not clearly" not in simulate({"whole": [(0.1, 0.01)], "500": [(0.1, 0.01)]})


def test_no_clear_evidence_never_stands_beside_an_interval_that_leaves_out_zero():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"difference": rng.normal(size=300), "p_holm": rng.random(300) ** 3})
    table = table.assign(low=table["difference"] - rng.random(300), high=table["difference"] + rng.random(300))
    for row in tally(table, 0.95)["rows"]:
        limits = {"difference_low": row["low"], "difference_high": row["high"]}
        for kind in (row["verdict"], by_interval(row | limits, "difference", rng.integers(5, 20))):
            holds_zero = row["low"] <= 0 <= row["high"]
            assert holds_zero or kind != "unclear"
            assert not (holds_zero and kind in ("higher", "lower"))


def simulate(lengths):
    """`lengths` gives each contrast's difference and adjusted p."""

    def tallied(results):
        table = pd.DataFrame(results, columns=["difference", "p_holm"], dtype=float)
        limits = {"low": table["difference"] - 0.05, "high": table["difference"] + 0.05}
        return tally(table.assign(first="AI", second="human", first_value=0.7, second_value=0.6, **limits), 0.95)

    facts = {"alike": {length: tallied(results) for length, results in lengths.items()}}
    facts |= {"apart": tallied([]), "prompts": tallied([]), "nearest": [], "biographies": None}
    facts |= {"few": False, "short": False, "generated": 200, "cells": 2, "human": 90, "genres": 2}
    return text(TEMPLATES.get_template("simulation.html").make_module(facts).sentences())


@pytest.mark.parametrize(("unknown", "shown"), [(0, "not stated 1,200 30"), (1, "at least 1,200 at least 30")])
def test_tokens_that_a_service_left_uncounted_make_the_total_a_floor(unknown, shown):
    tokens = {"prompt_tokens": 1200, "completion_tokens": 30, "unknown_usage": unknown}
    table = TEMPLATES.get_template("parts.html").module.usage_table(
        [("Novels", {"model": "m", "revision": ""}, tokens)]
    )
    assert text(str(table).replace("</td>", " </td>")).endswith(shown)
