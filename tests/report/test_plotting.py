import pytest

from periodlab.core.job import Files
from periodlab.report.exhibits import Exhibits
from periodlab.report.plotting import NotApplicable, Tables
from periodlab.report.style import new_figure, plot_estimates
from tests.fixtures.jobs import figure_files


def tables(folder, content):
    (folder / "effects.csv").write_text("scale,difference,low,high,note\n" + content)
    return Tables(Files([folder / "effects.csv"]))


def plot_effects(tables):
    figure, (axes,) = new_figure(1)
    plot_estimates(axes, tables.results("effects", "difference"), "difference", [0], color="black")
    return figure


def test_an_estimate_is_drawn_on_its_interval_and_the_same_table_gives_the_same_bytes(tmp_path):
    source, written = tables(tmp_path, "pas,2,1,4,\npas,,,,not applicable: no text\n"), []
    (axes,) = plot_effects(source).axes
    assert (list(axes.lines[0].get_xdata()), list(axes.collections[0].get_segments()[0][:, 0])) == ([2], [1, 4])
    for name in "ab":
        source.plot([plot_effects], files := figure_files(tmp_path / name, "effects"))
        written.append([path.read_bytes() for path in files])
    assert written[0] == written[1] and written[0][1].startswith(b"%PDF")


def test_the_reason_for_a_missing_figure_reaches_the_page(tmp_path):
    source = tables(tmp_path, "pas,,,,not applicable: no text has a “premise”\n")
    source.plot([plot_effects], figure_files(tmp_path / "period/figures", "effects"))
    assert Exhibits(tmp_path, {}).figure("period/figures/effects")["reason"] == "no text has a “premise”"


def test_a_choice_of_no_rows_is_not_applicable_and_an_undeclared_table_is_an_error(tmp_path):
    source = tables(tmp_path, "pas,2,1,4,\n")
    with pytest.raises(NotApplicable, match="no results"):
        source.results("effects", "difference", "scale == 'position'")
    with pytest.raises(LookupError, match="declares no file"):
        source.read("pairs")
