"""Which counts go into each merged table."""

from collections.abc import Iterable

from periodlab.cli.workflow.plan import Plan
from periodlab.config.corpora import Corpus

# Each merge of counts takes only what it serves, so that the scale never waits for generation.
MERGES = ("scale", "corpora", "period")


def stored_corpora(plan: Plan, merge: str) -> list[Corpus]:
    return [corpus for corpus in _corpora(plan, merge) if corpus.counts]


def counted_shards(plan: Plan, merge: str) -> list[str]:
    sources = [f"corpora/{corpus.name}" for corpus in _corpora(plan, merge) if not corpus.counts]
    sources += [f"novels/{name}" for name in plan.assignments if merge == "period"]
    shards = range(plan.study.count_shards)
    return [f"{plan.study.results}/{source}/counts/{shard}.parquet" for source in sources for shard in shards]


def _corpora(plan: Plan, merge: str) -> Iterable[Corpus]:
    return plan.calibration_corpora if merge == "scale" else plan.study.corpora
