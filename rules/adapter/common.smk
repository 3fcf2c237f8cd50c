def weights_of(writer):
    """The record of the base, and the adapter of that name if there is one. A prompted model is pinned as it runs."""
    if writer == "prompted":
        return []
    if writer == "main" and study.adapter.published:
        return [*pinned(roles.base), f"{ADAPTER}/published.json"]
    return [*pinned(roles.base), *([f"{ADAPTER}/adapters/{writer}"] if writer in EXAMPLES else [])]


def rewriting_with(writer):
    """The models and files that it takes to rewrite: the writer, the judge and the fact gate."""
    return [*weights_of(writer), *JUDGE, *GATE]


def every_shard(file):
    return expand(file, shard=range(REWRITING.shards), allow_missing=True)


def source_manifest(wildcards):
    return (rules.publish_novels if wildcards.name in roles.joined else rules.collect_corpus).output.manifest
