"""Studies with no condition or control, told in their own labels."""

import re
from dataclasses import replace

import pytest
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.text import Text

from periodlab.config.calibration import Calibration
from periodlab.config.inference import Comparison, Inference
from periodlab.core.errors import UserError
from periodlab.core.job import Files
from periodlab.core.tables import read_table
from periodlab.grammar.counts import write_counts
from periodlab.report.exhibits import rows
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import CONDITIONS, MAX_HEIGHT, MODEL
from periodlab.studies.period.compare.check_scale import check_scale
from periodlab.studies.period.compare.compare_conditions import compare_conditions
from periodlab.studies.period.compare.markers import find_markers
from periodlab.studies.period.compare.place import place
from periodlab.studies.period.compare.rank_texts import compared_texts, rank_texts
from periodlab.studies.period.compare.ranking import rank
from periodlab.studies.period.figures import plot_inference, plot_map, plot_scale
from periodlab.studies.period.sentences import Telling
from tests.fixtures.jobs import tables_of
from tests.fixtures.period_study import add_dates
from tests.fixtures.synthetic import CONTROL, make_counts

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=20, permutations=1024, marker_permutations=20)
SIDES = {"f": (20, 15, 1, 1801, 1900), "m": (20, 15, 0, 1801, 1900)}
CALIBRATION = Calibration(period={"groups": ["f"], "label": "Women"}, modern={"groups": ["m"], "label": "Men"})
FIGURES = (plot_map.plot_map, plot_map.plot_ranking, *plot_scale.FIGURES, plot_inference.plot_markers)


def study(folder, models=0, workflows=None):
    """The two sides are a corpus of counts, and each model is a group of its own."""
    groups = SIDES | {f"llm-{k}": (3, 3, k / 30, 2025, 2025) for k in range(models)}
    counts = make_counts(groups, workflows or {}, blocks=10, effect=0.6)
    own = counts.texts["group"].str.startswith("llm")
    texts = counts.texts.assign(model=counts.texts["group"].where(own, ""), corpus=own.map({True: "own", False: "ref"}))
    write_counts(path := folder / "counts.parquet", replace(counts, texts=texts))
    place(path, CALIBRATION, [], tables_of("place", folder))
    add_dates(folder)
    check_scale(path, CALIBRATION, [], CONTROL, SETTINGS, tables_of("check_scale", folder))
    find_markers(path, CALIBRATION, tables_of("markers", folder), CONTROL, SETTINGS)
    compare_conditions(folder / "variant_scores.parquet", tables_of("compare_conditions", folder), CONTROL, SETTINGS)
    rank_texts(folder / "scores.csv", Comparison(), ["ref"], SETTINGS, tables_of("rank_texts", folder))
    return plot_map.StudyTables(Files(folder.iterdir()), {"f": "Women", "m": "Men"}, CONTROL)


@pytest.mark.parametrize("models", [0, 24])
def test_figures_use_the_studys_own_words_fit_a_page_and_leave_the_conditions_colours_alone(tmp_path, models):
    tables = study(tmp_path, models)
    for function in FIGURES:
        try:
            figure = function(tables)
        except NotApplicable:
            assert function in (plot_scale.plot_drift, plot_scale.plot_calibration_uncertainty)
            continue
        words = " ".join(text.get_text() for text in figure.findobj(Text))
        assert not re.search(r"period|modern|human|outside|\b(word|pos|bigram|dep|agg):", words, re.IGNORECASE)
        assert figure.get_figheight() <= MAX_HEIGHT
        assert not {to_hex(line.get_color()).upper() for line in figure.findobj(Line2D)} & set(CONDITIONS)
    places = plot_map.study_map(tables).places
    assert {place.label for place in places} == ({f"llm-{k}" for k in range(models)} or {"Women", "Men"})
    assert all((place.colour == MODEL) == bool(models) for place in places)


def test_two_groups_that_set_the_scale_are_judged_by_how_well_it_tells_them_apart(tmp_path):
    tables = study(tmp_path)
    scores, scale = read_table(tmp_path / "scores.csv"), rows(read_table(tmp_path / "calibration.csv"))[1]
    said = Telling(scores, tables.labels, "Women", "Men", 0.95).by_label(rank(scores, "group"), scores, scale)
    assert said[0].head == "Grammar tells “Women” from “Men”"
    assert str(said[1]) == "“Women” reads like 1855 and “Men” reads like 2005, a gap that is more than chance."
    with pytest.raises(UserError, match="no label named gender"):
        compared_texts(tmp_path / "scores.csv", Comparison(by="gender"), [])


def test_the_map_leads_with_the_clear_move_and_names_the_models_and_the_other_workflows(tmp_path):
    tables = study(tmp_path, 3, {"large": (10, True), "small": (3, True)})
    drawn = plot_map.study_map(tables)
    assert [(arrow.end.label, arrow.clear) for arrow in drawn.arrows] == [("large\nperiod", True), ("small", False)]
    assert {place.label for place in drawn.places} == {"llm-0", "llm-1", "llm-2"}
    means = tables.scores.query("workflow == 'large'").groupby("condition")[["year", "strangeness_ratio"]].mean()
    lead = drawn.arrows[0]
    assert [*lead.start.at, *lead.end.at] == pytest.approx([*means.loc[CONTROL], *means.loc["period"]])
    assert (lead.end.colour, len(lead.end.texts)) == (CONDITIONS[0], 10)
