def novel_shards(name):
    return [f"{NOVELS}/{name}/shards/{shard}.json" for shard in range(plan.assignments[name].workflow.shards)]


def asked_assignments(wildcards=None):
    """The workflows whose novels this run needs."""
    return [assignment for name, assignment in plan.assignments.items() if is_asked(novel_shards(name))]


def counted_shards(wildcards):
    sources = [f"corpora/{corpus.name}" for corpus in MERGED[wildcards.merge] if not corpus.counts]
    sources += [f"novels/{name}" for name in plan.assignments if wildcards.merge == "period"]
    folder = "excerpts" if wildcards.merge in WITH_EXCERPTS else "counts"
    return [f"{RESULTS}/{source}/{folder}/{shard}.parquet" for source in sources for shard in range(study.count_shards)]
