from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

from benchmarks.inference import prepare
from periodlab.config.calibration import Variant
from periodlab.config.inference import Inference
from periodlab.core.tables import read_table
from periodlab.studies.period.compare.compare_conditions import compare_conditions
from periodlab.studies.period.compare.cross_workflow import transfer
from periodlab.studies.period.compare.markers import find_markers
from periodlab.studies.period.figures import plot_inference as figures
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=50, permutations=50, marker_permutations=50)
HUMANS = {"c19": (20, 20, 1.0, 1801, 1900), "contemporary": (20, 20, 0.0, 1995, 2024)}


def study(folder, workflows, change=lambda texts: texts):
    counts = make_counts(HUMANS, workflows, blocks=20, effect=0.6)
    prepare(folder, replace(counts, texts=change(counts.texts)), [Variant(name="words", families=["function_words"])])
    compare_conditions(folder / "variant_scores.parquet", folder, CONTROL, SETTINGS)
    transfer(folder / "counts.parquet", folder, CONTROL, SETTINGS)
    find_markers(folder / "counts.parquet", CALIBRATION, folder, CONTROL, SETTINGS)
    return Tables(folder, {"period": "Costs $5 or $6"}, CONTROL)


def words(figure):
    figure.draw_without_rendering()
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def test_figures_show_the_tables_under_their_display_names(tmp_path):
    def second_condition(texts):
        return texts.assign(condition=texts["condition"].mask(texts["id"].str.match("b-period-[0-3]"), "gothic"))

    tables = study(tmp_path, {"a": (8, True), "b": (9, False)}, second_condition)
    drawn = {function.__name__: function(tables) for function in figures.FIGURES}
    assert all("Costs $5 or $6" in words(figure) for figure in drawn.values())
    assert "p ≤ 0.039 (floor)" in words(drawn["effects"]) and "transductive" in words(drawn["transfer"])

    gains = read_table(tmp_path / "effects.csv").query("variant == 'primary' and scale == 'position'")
    gains = sorted(gains.query("condition == 'period'")["difference"], reverse=True)
    np.testing.assert_allclose(drawn["effects"].axes[1].collections[1].get_offsets()[:, 0], [*gains, np.mean(gains)])
    rises = [np.diff(line.get_ydata())[0] for line in drawn["pairs"].axes[0].lines]
    pairs = read_table(tmp_path / "pairs.csv").query("scale == 'position'")
    np.testing.assert_allclose(sorted(rises), sorted(pairs["difference"]))


def test_many_workflows_on_one_premise_are_drawn_with_a_warning(tmp_path):
    tables = study(tmp_path, {f"model-{k}": (2, True) for k in range(6)}, lambda texts: texts.assign(premise="one"))
    for function in (figures.effects, figures.effects_by_variant, figures.transfer, figures.marker_alignment):
        assert "rest on one premise" in words(function(tables))
    assert figures.transfer(tables).axes[0].images[0].get_array().count() == 30
    assert len(figures.pairs(tables).axes) == 6


def test_without_workflows_each_figure_gives_the_reason(tmp_path):
    tables = study(tmp_path, {"a": (2, True)}, lambda texts: texts.assign(workflow="", condition=""))
    with pytest.raises(NotApplicable, match="no text has a workflow"):
        figures.effects(tables)
    assert "stable markers" in words(figures.markers(tables))
    figures.draw(tmp_path, {}, CONTROL, tmp_path / "figures")
    assert len(list((tmp_path / "figures").iterdir())) == 2 * len(figures.FIGURES)
