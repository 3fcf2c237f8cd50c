# Each workflow and condition that the study may compare with the control, whether it writes the texts or is given them.
CONTRASTS = {
    *((name, condition.name) for name, item in plan.assignments.items() for condition in item.conditions),
    *((text.workflow, text.condition) for texts in plan.texts.values() for text in texts if text.workflow),
}
CONTRASTS = {(name, condition) for name, condition in CONTRASTS if condition not in ("", study.period.control)}
# What gives a condition the same name and colour in every figure.
LOOKS = {"labels": plan.labels, "control": study.period.control, "planned": sorted({name for _, name in CONTRASTS})}


def other_comparisons(wildcards):
    return sum(name != wildcards.name for name, _ in CONTRASTS)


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
