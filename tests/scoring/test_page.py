from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import html

from periodlab.config.dating import model_file
from periodlab.core.tables import read_table, write_rows
from periodlab.grammar.dating.model import Dating
from periodlab.layout import RESOURCES
from periodlab.scoring.blank_map import blank_maps
from periodlab.scoring.page import MOST_LINES
from periodlab.stats.scale import Scale
from periodlab.studies.adapter.evaluation.lexicon import read_lexicon
from tests.fixtures.browser import CHROMIUM, new_tab
from tests.fixtures.scoring import RELEASED_SCALE, modern, old, write

HOSTILE = "<img src=x onerror=alert(1)> & {{ 7*7 }}"


def page():
    return html.fromstring(Path("page.html").read_text(encoding="utf-8"))


def shades():
    """Each shaded passage's shade, words and anchor."""
    spans = page().xpath("//*[@class='shaded']//span")
    return [(int(span.get("class")[-1]), span.text, f"#{span.get('id')}") for span in spans]


@pytest.mark.parametrize("old_first", [True, False])
def test_a_splice_shows_its_join(scored, old_first):
    parts = [old(60, 2_500), modern(0, 2_500)][:: 1 if old_first else -1]
    scored(write("a.txt", "\n\n".join(parts)), html="page.html")
    passages = shades()
    assert " ".join(text for _, text, _ in passages).split() == " ".join(parts).split()
    (link,) = page().xpath("//*[@class='step']/a/@href")
    join = [anchor for _, _, anchor in passages].index(link)
    assert sum(len(text.split()) for _, text, _ in passages[:join]) == pytest.approx(len(parts[0].split()), abs=150)
    ends = [{shade for shade, _, _ in side} for side in (passages[:join], passages[join:])][:: 1 if old_first else -1]
    assert ends[0] == {4} and max(ends[1]) <= 2


def test_one_authors_prose_shows_no_join(scored):
    scored(write("a.txt", old(words=6_000)), html="page.html")
    assert not page().find_class("step") and min(shade for shade, _, _ in shades()) >= 3
    assert len(page().xpath("//*[@class='nearest']/li")) == 5


@pytest.mark.parametrize("part", ["all", "narration"])
def test_each_named_feature_has_as_many_marks_as_the_page_says(scored, shared, part):
    replace(Scale.load(RELEASED_SCALE), part=part).save(shared / "part.json")
    scored(write("a.txt", old(150, 5_000)), html="page.html", counts="counts.csv", scale=shared / "part.json")
    counts, lines = read_table(Path("counts.csv")).iloc[0], read_table(Path("page.lines.csv"))
    named = page().xpath("//*[@data-feature]")
    assert len(named) >= 5
    for claim in named:
        own = lines[lines["feature"] == claim.get("data-feature")]
        assert len(own) == counts[claim.get("data-feature")]
        count = len(own if part == "all" else own[own["voice"] == "narration"])
        assert len(claim.findall(".//mark")) == min(count, MOST_LINES)
        assert count < 3 or f": {count} times" in claim.find("p").text_content()


def test_later_words_are_found_as_the_adapter_study_finds_them_or_not_at_all(scored):
    text = old() + "\n\n“The Airport’s air-conditioning is off,” she said at the airport.\n\n" + modern()
    scored(write("a.txt", text), html="page.html")
    lines = read_table(Path("page.lines.csv")).query("feature.str.startswith('later:')")
    expected = read_lexicon(RESOURCES / "anachronisms.txt").find(text)
    assert Counter(lines["feature"].str.removeprefix("later:")) == Counter(expected)
    assert lines.query("feature == 'later:airport'")["voice"].tolist() == ["speech", "narration"]
    assert "air-conditioning" in page().xpath("//mark/text()")
    scored("a.txt", html="page.html", lexicon=None)
    assert "These were not sought" in page().text_content() and "later:" not in Path("page.lines.csv").read_text()


def test_a_loop_is_quoted_and_lines_are_cut_between_words(scored):
    loop = "She was not a thing to be kept, and it was not a promise."
    scored(write("a.txt", text := modern() + f"\n\n{loop}" * 40), html="page.html")
    assert page().find_class("loop")[0].text.endswith("40 times: “She was not a thing to be kept, and it…”")
    lefts = page().xpath("//*[@class='lines']/li/span[1]/text()")
    cut = [left[1:] for left in lefts if left.startswith("…")]
    assert cut and all(f" {left}" in " ".join(text.split()) for left in cut) and max(map(len, lefts)) <= 38
    assert page().text_content().count("makes mistakes") == 1


def test_the_ranking_is_charted_in_its_order_before_the_map(scored):
    for number in range(2):
        write(f"new__{number}.txt", modern(30 * number)), write(f"old__{number}.txt", old(30 * number))
    scored(".", by="prefix", html="page.html")
    chart, _ = page().xpath("//figure")
    assert chart.xpath(".//span/text()") == ["old", "new"] and "prefix" not in page().text_content()
    zero, one = (float(x[:-1]) for x in chart.xpath(".//text/@x"))
    drawn = [(float(x[:-1]) - zero) / (one - zero) for x in chart.xpath(".//circle/@cx")]
    assert drawn == pytest.approx(read_table(Path("page.ranking.csv"))["position"].tolist(), abs=0.01)


def test_a_page_among_the_texts_is_not_scored_as_one(scored):
    write("a.txt", old())
    assert scored(".", html="page.html") == scored(".", html="page.html")


def test_a_mark_lies_where_the_map_itself_would_put_it(shared):
    import numpy as np
    import pandas as pd

    from periodlab.report.map import Map, Place

    dating = Dating.load(model_file(None, shared))
    for blank in blank_maps([(1850, 0.7)], dating, shared / "maps"):
        figure = Map(pd.DataFrame(dating.backdrop()), [Place("", 1850, 2)]).draw(narrow=blank.size[0] < 400)
        axes = figure.axes[0]
        axes.set(xlim=blank.limits[::2], ylim=blank.limits[1::2])
        x, y = axes.transData.transform((1850, 0.7)) * 72 / figure.dpi
        assert blank.at(1850, 0.7) == pytest.approx((x, blank.size[1] - y), abs=1.5)
        assert np.isfinite(blank.at(3000, 500)).all()


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_pages_fit_a_phone_fetch_nothing_and_keep_text_as_text(scored, tmp_path):
    name, text = f"{HOSTILE} {'long' * 30}.txt", f"{old()}\n\nHe wrote 1 < 2 & {{{{ 7*7 }}}} upon {'x' * 200}."
    rows = [{"by": label, "story": old(10 * number)} for number, label in enumerate([HOSTILE, "b"] * 2)]
    write_rows(Path("t.csv"), ["by", "story"], rows)
    scored(write(name, text), html="one.html", lines=["word:upon"])
    scored(name, "t.csv", html="many.html", lines=["word:upon"])
    scored("t.csv", by="by", html="by.html")
    with new_tab(tmp_path / "profile") as tab:
        for file in ("one.html", "many.html", "by.html"):
            tab.open(tmp_path / file)
            tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert HOSTILE in (shown := tab.evaluate("document.body.innerText"))
            assert file == "by.html" or "1 < 2 & {{ 7*7 }} upon" in shown
            assert tab.evaluate("document.querySelectorAll('script, [onerror]').length") == 0
            for width in (360, 1200):
                tab.call(
                    "Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=False
                )
                assert tab.evaluate("document.documentElement.scrollWidth") <= width
                assert file != "by.html" or tab.evaluate("ranking.offsetWidth <= ranking.parentNode.offsetWidth")
                maps = "[...document.querySelectorAll('.map svg, .map img')].filter(map => map.checkVisibility())"
                assert tab.evaluate(f"{maps}.map(map => map.getBoundingClientRect().height > 200)") == [True]
            links = "[...document.links].filter(link => !document.querySelector(link.hash)).length"
            assert tab.evaluate(links) == 0
        assert all(url.startswith(("file:", "data:")) for url in tab.requests())
