from dataclasses import replace

import pandas as pd
import pytest

from periodlab.config.calibration import Calibration, Variant
from periodlab.config.inference import Inference
from periodlab.core.job import Files
from periodlab.core.tables import read_table
from periodlab.grammar.counts import write_counts
from periodlab.report.plotting import NotApplicable
from periodlab.studies.period.compare.check_scale import check_scale
from periodlab.studies.period.compare.place import place
from periodlab.studies.period.figures import plot_scale as scale_figures
from periodlab.studies.period.figures.scored_tables import ScoredTables
from tests.fixtures.jobs import figure_files, tables_of
from tests.fixtures.synthetic import make_counts

GROUPS = {"old": (30, 25, 1, 1801, 1900), "new": (30, 25, 0, 1990, 2020)}
MAIN = Calibration(period={"groups": ["old"]}, modern={"groups": ["new"]})
VARIANTS = [Variant(name="matched", match_on_year=True)]
LABELS = {"old": r"Costs $5 or $\oops", "plain": "_Unmarked"}


def study(folder, workflows, **columns):
    counts = make_counts(GROUPS, dict.fromkeys(workflows, (2, True)), blocks=20)
    write_counts(folder / "counts.parquet", replace(counts, texts=counts.texts.assign(**columns)))
    place(folder / "counts.parquet", MAIN, VARIANTS, tables_of("place", folder))
    checks = tables_of("check_scale", folder)
    check_scale(folder / "counts.parquet", MAIN, VARIANTS, "plain", Inference(bootstraps=10), checks)
    return ScoredTables(Files(folder.iterdir()), LABELS, "plain")


@pytest.mark.filterwarnings("error")
def test_the_main_figure_shows_every_text_and_mean_of_many_workflows_legibly(tmp_path):
    figure = scale_figures.plot_scale(study(tmp_path, [f"model-{number}" for number in range(24)]))
    figure.draw_without_rendering()
    marks = [line for axes in figure.axes for line in axes.lines if line.get_linestyle() == "None"]
    for name, symbols in (("scores", ".x"), ("means", "Dos")):
        drawn = [x for line in marks if line.get_marker() in symbols for x in line.get_xdata()]
        assert sorted(drawn) == sorted(read_table(tmp_path / f"{name}.csv")["position"])
    names = [label for axes in figure.axes for label in axes.get_yticklabels()]
    assert (len(names), names[0].get_text()) == (26, LABELS["old"])
    boxes = [label.get_window_extent() for label in names]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert [text.get_text() for text in figure.legends[0].get_texts()][:2] == ["_Unmarked", "period"]


@pytest.mark.filterwarnings("error")
def test_every_figure_is_written_for_a_study_without_workflows_or_years(tmp_path):
    tables = study(tmp_path, [], year=pd.Series(dtype="Int64"))
    with pytest.raises(NotApplicable, match="no text has two or more counted blocks"):
        scale_figures.plot_drift(tables)
    names = "scale variants calibration_uncertainty c_sweep balance drift feature_moves delta"
    scale_figures.plot(tables.files, LABELS, "", [], figure_files(tmp_path / "figures", names))
    assert len(list((tmp_path / "figures").glob("*.p??"))) == 2 * len(scale_figures.FIGURES)


@pytest.mark.filterwarnings("error")
def test_every_figure_draws_for_a_study_with_workflows(tmp_path):
    tables = study(tmp_path, ["1847", "NA"])
    for function in scale_figures.FIGURES:
        figure = function(tables)
        figure.draw_without_rendering()
        assert all(axes.has_data() for axes in figure.axes)
