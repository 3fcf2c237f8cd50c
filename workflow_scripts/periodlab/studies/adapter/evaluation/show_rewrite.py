"""The job that ends `periodlab rewrite`: it says how far the text moved, and sets source and rewrite side by side."""

import math
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from periodlab.config.features import Features
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.layout import RESOURCES
from periodlab.stats.scale import Scale
from periodlab.studies.adapter.evaluation.count_passages import count_passages
from periodlab.studies.adapter.records import Delivered, read_records

RESAMPLES = 2000
MOST_LISTED = 10
# Fewer cannot be resampled for an interval.
MIN_PASSAGES = 5


def movement(passages: list[Delivered], scale: Scale, features: Features) -> str:
    """Both positions and, given passages enough to resample, a percentile interval for their difference."""
    sources = count_passages([" ".join(one.sources) for one in passages], features)
    texts = count_passages([" ".join(one.texts) for one in passages], features)
    before, after = (float(scale.position(counts.sum(axis=0))) for counts in (sources, texts))
    if math.isnan(shift := after - before):
        return "The text has no words that the scale can count."
    doubt = "a rough figure for so little text" if shift else "nothing that the scale counts has changed"
    if shift and (count := len(passages)) >= MIN_PASSAGES:
        weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)
        low, high = np.nanquantile(scale.position(weights @ texts) - scale.position(weights @ sources), [0.025, 0.975])
        doubt = f"95% interval {low:+.2f} to {high:+.2f}"
    return (
        f"The text moved by {shift:+.2f} ({doubt}), from {before:.2f} to {after:.2f}. "
        f"On this scale the mean {scale.modern_label} author is 0, and the mean {scale.period_label} author 1."
    )


def show_rewrite(delivered: Path, scale: Path, features: Features, title: str, html: Path = Path()) -> None:
    passages = read_records(delivered, Delivered)
    moved = movement(passages, Scale.load(scale), features)
    print(moved)
    left = [
        (f"passage {number}" if one.sources == one.texts else f"in passage {number}", source)
        for number, one in enumerate(passages, 1)
        for source in ([" ".join(one.sources)] if one.sources == one.texts else one.kept)
    ]
    for place, source in left[:MOST_LISTED]:
        opening = "".join(filter(str.isprintable, " ".join(words := source.split()[:8])))
        print(f"  unchanged, {place}: {opening[:80]}{' ...' * (words != source.split())}")
    if len(left) > MOST_LISTED:
        print(f"  and {len(left) - MOST_LISTED:,} more, which {'the page' if html.name else '--html'} shows")
    if html.name:
        pages = Environment(loader=FileSystemLoader(RESOURCES / "report"), autoescape=True, undefined=StrictUndefined)
        write_text(html, pages.get_template("rewrite.html").render(title=title, moved=moved, passages=passages))
        print(f"Side by side: {html}")


if __name__ == "__main__":
    run_job(show_rewrite)
