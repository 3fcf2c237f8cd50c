"""The opening sentences, for each kind of result. The period study's come from the real tests of significance."""

import lxml.html
import numpy as np
import pandas as pd
import pytest

from periodlab.config.inference import Inference
from periodlab.config.study import Study
from periodlab.core.tables import write_table
from periodlab.report.exhibits import Exhibits
from periodlab.studies.period.compare.compare_conditions import comparison_tables
from periodlab.studies.period.finding import findings, size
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
TEMPLATES = Renderer(STUDY, {"noir": "Noir", "plain": "Unmarked", "w0": "First"}).templates


def text(html):
    return " ".join(lxml.html.fromstring(f"<div>{html}</div>").text_content().split())


def scores(effects, premises, treated=None, words=5000):
    """A workflow for each effect. The control's mean is 0.1, and the noise cancels in each mean."""
    noise = np.linspace(-0.05, 0.05, premises) * (premises > 1)
    rows = [
        (f"w{number}", condition, f"p{premise}", position)
        for number, effect in enumerate(effects)
        for premise in range(premises)
        for condition, position in (("plain", 0.1 + noise[premise]), ("noir", 0.1 + effect - noise[premise]))
        if treated is None or (condition == "noir") == (premise < treated)
    ]
    table = pd.DataFrame(rows, columns=["workflow", "condition", "premise", "position"])
    same = dict.fromkeys(("pas", "margin"), table["position"])
    return table.assign(id=table.index.astype(str), pair="", variant="primary", words=words, delta=np.nan, **same)


def found(folder, table):
    made = comparison_tables(table, "plain", Inference(bootstraps=100, permutations=2000), 1)
    for name in ("effects", "across_workflows"):
        write_table(folder / f"{name}.csv", made[name])
    return findings(*map(Exhibits(folder, {}).read, ("effects", "across_workflows")), 0.95)


def say(folder, table):
    (item,) = found(folder, table)
    return text(
        TEMPLATES.get_template("period_finding.html").module.finding(item, {"period": "Pulp", "modern": "Today"})
    )


@pytest.mark.parametrize(
    ("table", "opening", "also"),
    [
        (
            scores([0.3], 12),
            "“Noir” moved the prose of First toward the “Pulp” end of the scale. "
            "The mean position is 0.40 under “Noir” and 0.10 under “Unmarked”, a difference of +0.30 (95% interval 0.2",
            "from 12 texts against 12. That is 30% of the distance between the two ends, and leaves the mean nearer to "
            "“Today” than to “Pulp”.",
        ),
        (scores([-0.3], 12), "“Noir” moved the prose of First away from the “Pulp” end", "beyond the “Today” end"),
        (scores([0], 12), "There is no clear evidence that “Noir” moved", "does not show that the condition has no"),
        (scores([0.9], 5), "There are too few premises to tell", "p = 0.0625, the least that the test could give"),
        (scores([0.9], 6), "“Noir” moved the prose of First toward", "nearer to “Pulp” than to “Today”"),
        (scores([0.3], 1), "The study cannot tell whether “Noir” moved", "(no interval), from 1 text against 1."),
        (scores([0.3] * 24, 11, treated=1), "The study cannot tell whether “Noir” moved", "positive in 24 of the 24"),
        (
            scores([0.3] * 21 + [0.5, 0, -0.2], 10),
            "“Noir” moved the prose of these 24 workflows toward the “Pulp” end of the scale, on average.",
            "runs from −0.20 (w23) to +0.50 (w21)",
        ),
        (scores([0.3, 0.4], 10), "“Noir” moved the prose of these 2 workflows toward", "too few, or differ too much"),
        (scores([0.3, -0.3], 10), "There is no clear evidence", "w1: a clear move away from “Pulp”"),
        (scores([0.3], 4, treated=4), "“Noir” could not be compared with “Unmarked”.", "no scored text under the"),
    ],
    ids="toward away null five six lone one_premise many two opposed no_control".split(),  # noqa: SIM905
)
def test_the_period_finding(tmp_path, table, opening, also):
    said = say(tmp_path, table)
    assert said.startswith(opening)
    assert also in said
    assert not {"nan", "None"} & set(said.replace("(", " ").replace(",", " ").split())


def test_a_workflow_moves_clearly_only_after_adjustment(tmp_path):
    # Seven pairs give p = 0.016, which is 0.094 in a family of six.
    said = say(tmp_path, scores([0.3, 0.31, 0.32, 0.33, 0.34, 0.35], 7))
    assert "0 moved clearly toward “Pulp”, 0 moved clearly away from it, and 6 showed no clear move" in said
    assert "others like them can be expected to move the same way" in said


@pytest.mark.parametrize(
    ("premises", "words", "expected"), [(10, 2000, (False, False)), (9, 2000, (True, False)), (10, 600, (False, True))]
)
def test_few_premises_or_short_texts_make_a_demonstration(tmp_path, premises, words, expected):
    table = scores([0.3], premises, words=words)
    facts = size(table, found(tmp_path, table))
    assert (facts["few"], facts["short"]) == expected


@pytest.mark.parametrize(
    ("low", "high", "passages", "opening"),
    [
        (0.1, 0.5, 10, "The adapter moved modern paragraphs toward the “Pulp” end"),
        (-0.5, -0.1, 600, "The adapter moved modern paragraphs away from the “Pulp” end"),
        (-0.1, 0.5, 600, "There is no clear evidence"),
        (0.1, 0.5, 9, "There is no clear evidence"),
        (None, None, 600, "There is no clear evidence"),
    ],
)
def test_the_adapter_finding_follows_the_interval(low, high, passages, opening):
    row = {"position": 0.4, "position_shift": 0.3, "position_shift_low": low, "position_shift_high": high}
    row |= {"passages": passages, "words": 50_000, "fact_failures": 0.2, "length_ratio": 1.1, "unchanged": 0.05}
    facts = {"systems": dict.fromkeys(("adapter", "adapter_best", "modern", "period"), row), "contrasts": {}}
    facts |= {"judge": {"auc": 0.55, "auc_low": 0.45, "auc_high": 0.65}, "few_inputs": False, "few_pairs": False}
    said = text(
        TEMPLATES.get_template("adapter.html").make_module(facts | {"join": {"share": 0, "novels": 3}}).finding()
    )
    assert said.startswith(opening)
    assert "does not clearly tell period from modern" in said
    assert "say nothing about training against prompting" in said


@pytest.mark.parametrize(
    ("results", "opening"),
    [
        ([(0.1, 0.01)], f"Generated texts are less varied {THAN}. "),
        ([(-0.1, 0.01)] * 5 + [(0.1, 0.2)], f"In 5 of the 6 groups tested, generated texts are more varied {THAN}."),
        ([(0.1, 0.01), (-0.1, 0.01)], "Some generated groups are less varied"),
        ([(0.1, 0.06)], "There is no clear evidence"),
        ([(0.1, None)], "There are too few authors or biographies"),
        ([], "No generated group could be compared"),
    ],
)
def test_the_simulation_finding_follows_the_adjusted_tests(results, opening):
    assert simulate({"whole": results} if results else {}).startswith(opening)


def test_the_simulation_finding_says_if_matching_lengths_removes_it():
    assert "but not clearly so once lengths are matched." in simulate({"whole": [(0.1, 0.01)], "500": [(0.1, 0.3)]})
    assert "but not clearly" not in simulate({"whole": [(0.1, 0.01)], "500": [(0.1, 0.01)]})


def simulate(lengths):
    """`lengths` gives each contrast's difference and adjusted p."""

    def tallied(results):
        table = pd.DataFrame(results, columns=["difference", "p_holm"], dtype=float)
        return tally(table.assign(first="AI", second="human", first_value=0.7, second_value=0.6, low=0, high=1), 0.05)

    facts = {"alike": {length: tallied(results) for length, results in lengths.items()}}
    facts |= {"apart": tallied([]), "prompts": tallied([]), "nearest": [], "biographies": None}
    facts |= {"few": False, "short": False, "generated": 200, "cells": 2, "human": 90, "genres": 2}
    return text(TEMPLATES.get_template("simulation.html").make_module(facts).finding())


@pytest.mark.parametrize(("unknown", "shown"), [(0, "not stated 1,200 30"), (1, "at least 1,200 at least 30")])
def test_tokens_that_a_service_left_uncounted_make_the_total_a_floor(unknown, shown):
    tokens = {"prompt_tokens": 1200, "completion_tokens": 30, "unknown_usage": unknown}
    table = TEMPLATES.get_template("parts.html").module.usage_table(
        [("Novels", {"model": "m", "revision": ""}, tokens)]
    )
    assert text(str(table).replace("</td>", " </td>")).endswith(shown)
