from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from periodlab.config.inference import Inference
from periodlab.core.job import Files
from periodlab.core.tables import read_table, write_table
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import write_counts
from periodlab.report.exhibits import Exhibits
from periodlab.report.plotting import Tables
from periodlab.report.style import ADAPTER, CONDITIONS
from periodlab.studies.adapter.evaluation.compare_systems import compare_systems
from periodlab.studies.adapter.evaluation.join_studies import join
from periodlab.studies.adapter.figures import plot_evaluation, plot_join
from periodlab.studies.period.figures.scored_tables import ScoredTables
from tests.fixtures.jobs import figure_files, tables_of
from tests.fixtures.synthetic import CALIBRATION, CONTROL, TREATED, make_counts

GROUPS = {"c19": (20, 15, 1.0, 1801, 1900), "contemporary": (20, 15, 0.0, 1995, 2024)}
COUNTS = make_counts(GROUPS, {"model": (6, True)}, blocks=10)
SYSTEMS = {"period": 3.0, "modern": 4.0, "naive": 3.8, "adapter": 3.5, "adapter_best": 3.3}


def points(axes):
    return [x for line in axes.lines if line.get_linestyle() == "None" for x in line.get_xdata()]


def test_the_evaluations_figures_show_its_tables(tmp_path):
    rng, parts = np.random.default_rng(0), []
    trials = [("table", system, "") for system in SYSTEMS]
    trials += [("register", system, form) for system in ("targets", "adapter") for form in ("plain", "formal")]
    for trial, system, form in trials:
        words = rng.integers(40, 80, 10)
        own = {"id": list("abcdefghij"), "author": list("ABCDE") * 2, "words": words, "tokens": words}
        own |= {"group": ["letters"] * 5 + ["fiction"] * 5}
        own |= {"nll": words * rng.normal(SYSTEMS.get(system, np.nan), 0.4, 10), "copy_ratio": rng.random(10)}
        own |= {name: rng.integers(2, size=10) for name in ("anachronisms", "fact_failure", "unchanged", "stopped")}
        parts.append(pd.DataFrame(own).assign(trial=trial, system=system, form=form, source_words=60, archaisms=0))
    write_table(passages := tmp_path / "passages.csv", pd.concat(parts))
    np.save(counts := tmp_path / "counts.npy", COUNTS.all[:50])
    fit_scale(COUNTS, CALIBRATION).scale.save(scale := tmp_path / "scale.json")
    compare_systems(passages, counts, scale, 4, 200, 0, tables := tables_of("compare_systems", tmp_path))
    losses = {"step": [0, 1, 2, 2], "split": ["held_out", "training", "training", "held_out"], "loss": [4, 4, 3, 3.5]}
    write_table(training := tmp_path / "training.csv", pd.DataFrame(losses).assign(adapter="main"))

    files, names = Files([*tables, passages, training]), "evaluation judge depth training"
    plot_evaluation.plot(files, figure_files(tmp_path / "adapter/figures", names))
    assert not any(Exhibits(tmp_path, {}).figure(f"adapter/figures/{name}")["reason"] for name in names.split())
    position, perplexity, *_ = plot_evaluation.plot_evaluation(Tables(files)).axes
    rows = read_table(tmp_path / "evaluation.csv")
    assert (points(position), points(perplexity)) == (list(rows["position"]), list(rows["perplexity"]))
    assert position.get_yticklabels()[-1].get_text() == "Adapter, best of 4"
    (depth,) = plot_evaluation.plot_depth(Tables(files)).axes
    assert points(depth) == list(read_table(tmp_path / "depth_by_register.csv")["depth"])


def test_the_joined_figures_set_the_rewrites_beside_the_prompt(tmp_path):
    texts = COUNTS.texts
    sources, prompted = (COUNTS.select((texts["condition"] == name).to_numpy()) for name in (CONTROL, TREATED))
    # Each rewrite has the counts of the prompted novel on its premise, so the two gains must be equal.
    listed = pd.DataFrame({"id": "new-" + sources.texts["id"], "source": sources.texts["id"], "share_rewritten": 0.8})
    rewrites = replace(prompted, texts=prompted.texts.assign(id=listed["id"], condition="adapter"))
    write_table(listing := tmp_path / "model/texts.csv", listed)
    inputs = [tmp_path / f"{name}.parquet" for name in ("human", "novels", "rewritten")]
    for path, part in zip(inputs, (COUNTS.select((texts["workflow"] == "").to_numpy()), COUNTS, rewrites), strict=True):
        write_counts(path, part)
    settings, tables = Inference(bootstraps=200), tables_of("join_studies", tmp_path)
    join(*inputs, [listing], CALIBRATION, "adapter", CONTROL, settings, tables)

    plot_join.plot(
        tables, {}, CONTROL, [], "adapter", figure_files(tmp_path / "join/figures", "map map_narrow scale gains")
    )
    assert not Exhibits(tmp_path, {}).figure("join/figures/scale")["reason"]
    (axes,) = plot_join.plot_gains(ScoredTables(tables, {}, CONTROL)).axes
    means = read_table(tmp_path / "means.csv").set_index("condition")["position"]
    assert points(axes) == pytest.approx([means[TREATED] - means[CONTROL]] * 2)
    assert [text.get_text() for text in axes.texts] == ["n = 6, 80% of words rewritten", "n = 6"]

    arrival = read_table(tmp_path / "arrival.csv").set_index("condition")
    assert dict(arrival["position"]) == pytest.approx(dict(means.loc[arrival.index]))
    dated = arrival.assign(year=2005 - 150 * arrival["position"], strangeness_ratio=1.2)
    write_table(tmp_path / "arrival.csv", dated.reset_index())
    write_table(tmp_path / "scores.csv", read_table(tmp_path / "scores.csv").assign(year=1900))
    arrows = plot_join.joined_map(ScoredTables(tables, {}, CONTROL, [TREATED], "adapter")).arrows
    assert {(arrow.start.label, arrow.end.label, arrow.end.colour) for arrow in arrows} == {
        (CONTROL, "adapter", ADAPTER),
        (CONTROL, TREATED, CONDITIONS[0]),
    }
    assert all(arrow.end.year == pytest.approx(dated["year"][arrow.end.label]) for arrow in arrows)
