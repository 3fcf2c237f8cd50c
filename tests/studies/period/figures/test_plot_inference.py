from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

from periodlab.config.calibration import Variant
from periodlab.config.inference import Inference
from periodlab.core.job import Files
from periodlab.core.tables import read_table
from periodlab.report.plotting import NotApplicable
from periodlab.studies.period.compare.compare_conditions import compare_conditions
from periodlab.studies.period.compare.cross_workflow import transfer
from periodlab.studies.period.compare.markers import find_markers
from periodlab.studies.period.figures import plot_inference as figures
from periodlab.studies.period.figures.scored_tables import ScoredTables
from tests.fixtures.jobs import figure_files, tables_of
from tests.fixtures.period_study import add_dates, place_counts
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=50, permutations=50, marker_permutations=50)
HUMANS = {"c19": (20, 20, 1.0, 1801, 1900), "contemporary": (20, 20, 0.0, 1995, 2024)}


def study(folder, workflows, change=lambda texts: texts):
    counts = make_counts(HUMANS, workflows, blocks=20, effect=0.6)
    variants = [Variant(name="words", families=["function_words"])]
    place_counts(folder, replace(counts, texts=change(counts.texts)), variants)
    add_dates(folder)
    compare_conditions(folder / "variant_scores.parquet", tables_of("compare_conditions", folder), CONTROL, SETTINGS)
    transfer(folder / "counts.parquet", tables_of("cross_workflow", folder), CONTROL, SETTINGS)
    find_markers(folder / "counts.parquet", CALIBRATION, tables_of("markers", folder), CONTROL, SETTINGS)
    return ScoredTables(Files(folder.iterdir()), {"period": "Costs $5 or $6"}, CONTROL)


def words(figure):
    figure.draw_without_rendering()
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def test_figures_show_the_tables_under_their_display_names(tmp_path):
    def second_condition(texts):
        return texts.assign(condition=texts["condition"].mask(texts["id"].str.match("b-period-[0-3]"), "gothic"))

    tables = study(tmp_path, {"a": (8, True), "b": (9, False)}, second_condition)
    drawn = {function.__name__.removeprefix("plot_"): function(tables) for function in figures.FIGURES}
    assert all("Costs $5 or $6" in words(figure) for figure in drawn.values())
    assert "Change in strangeness" in words(drawn["effects"]) and "transductive" in words(drawn["transfer"])

    gains = read_table(tmp_path / "effects.csv").query("variant == 'primary' and condition == 'period'")
    for axes, scale in zip(drawn["effects"].axes[3:], ("position", "year", "strangeness_ratio"), strict=True):
        own = list(gains["difference"][gains["scale"] == scale])
        marks = [x for line in axes.lines if line.get_marker() != "None" for x in line.get_xdata()]
        np.testing.assert_allclose(sorted(marks), sorted([*own, np.mean(own)]))
    rises = [np.diff(line.get_ydata())[0] for line in drawn["pairs"].axes[0].lines]
    pairs = read_table(tmp_path / "pairs.csv").query("scale == 'position'")
    np.testing.assert_allclose(sorted(rises), sorted(pairs["difference"]))


def test_many_workflows_on_one_premise_are_drawn_with_a_warning(tmp_path):
    tables = study(tmp_path, {f"model-{k}": (2, True) for k in range(6)}, lambda texts: texts.assign(premise="one"))
    for function in (
        figures.plot_effects,
        figures.plot_effects_by_variant,
        figures.plot_transfer,
        figures.plot_marker_alignment,
    ):
        assert "rest on one premise" in words(function(tables))
    assert figures.plot_transfer(tables).axes[0].images[0].get_array().count() == 30
    assert len(figures.plot_pairs(tables).axes) == 6


def test_without_workflows_each_figure_gives_the_reason(tmp_path):
    tables = study(tmp_path, {"a": (2, True)}, lambda texts: texts.assign(workflow="", condition=""))
    with pytest.raises(NotApplicable, match="no text has a workflow"):
        figures.plot_effects(tables)
    assert "The strongest" in words(figures.plot_markers(tables))
    names = "effects effects_by_variant pairs transfer markers marker_alignment"
    figures.plot(tables.files, {}, CONTROL, [], figure_files(tmp_path / "figures", names))
    assert len(list((tmp_path / "figures").iterdir())) == 2 * len(figures.FIGURES)
