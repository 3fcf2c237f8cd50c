import numpy as np
import pandas as pd
import pytest

from periodlab.report.map import LIMIT, Arrow, Map, Place, group_places
from periodlab.studies.period.compare.ranking import rank

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
YEARS = RNG.uniform(1720, 2015, 400)
NOVELS = pd.DataFrame(
    {"title": "", "published": YEARS, "year": YEARS, "strangeness_ratio": RNG.lognormal(-0.3, 0.18, 400)}
)
NOVELS.loc[:2, ["title", "published", "year"]] = [
    ["The History of Tom Jones, a Foundling", 1749, 1740],
    ["PRIDE AND PREJUDICE", 1813, 1810],
    ["Frankenstein", 1818, 1812],
]


def names(figure):
    return {text.get_text().replace("-\n", "-").replace("\n", " "): text for text in figure.axes[0].texts}


@pytest.mark.parametrize(("narrow", "spread"), [(False, 8), (True, 8), (False, 60)])
def test_a_crowd_of_models_is_named_with_no_name_on_another_or_on_a_mark(narrow, spread):
    rng = np.random.default_rng(1)
    crowd = zip(rng.normal(2005 - spread, spread, 27), rng.lognormal(0.35, 0.12, 27), strict=True)
    models = [Place(f"a-large-model-{k}-instruct", *at, rank="minor") for k, at in enumerate(crowd)]
    arrow = Arrow(Place("Plain", 1990, 1.2, rank="main"), Place("Costs $5 or $6", 1880, 1.6, rank="main"))
    figure = Map(NOVELS, models, [arrow]).draw(narrow)
    (axes,), shown = figure.axes, names(figure)
    landmarks = {"Tom Jones (1749)", "Pride and Prejudice (1813)"}
    assert set(shown) == {LIMIT, "Plain", "Costs $5 or $6", *landmarks, *(model.label for model in models)}
    boxes = [text.get_window_extent() for text in shown.values()]
    marks = axes.transData.transform([model.at for model in models])
    assert all(box.count_overlaps(boxes) == 1 and not box.count_contains(marks) for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    if spread < 10:
        levels = [shown[model.label].get_position()[1] for model in sorted(models, key=lambda model: model.at[1])]
        assert levels == sorted(levels)
    else:
        assert sum(getattr(shown[model.label], "xy", None) == model.at for model in models) > 15


def test_of_thousands_of_groups_the_first_and_last_are_named_and_a_place_without_a_year_is_passed_over():
    scores = pd.DataFrame({"file": [f"f{k}" for k in range(3000)], "position": -np.arange(3000.0)})
    scores = scores.assign(year=RNG.uniform(1800, 2000, 3000), strangeness_ratio=RNG.uniform(0.6, 2, 3000))
    figure = Map(NOVELS[:0], [*group_places(rank(scores, "file").groups), Place("lost", np.nan, np.nan)]).draw()
    assert set(names(figure)) == {LIMIT, *(f"f{k % 3000}" for k in range(-15, 15))}
    assert figure.get_figheight() < 7


def test_the_picture_for_a_page_has_both_versions_and_its_description_stays_text():
    picture = Map(NOVELS, [Place("One", 1900, 1, years=(1850, 1950))]).html('"><b>')
    assert picture.count("data:image/png") == 2 and "<b>" not in picture
