EMBEDDING, COMPARISONS = study.simulation.embedding, study.simulation.comparisons
EMBEDDER = needs(EMBEDDING.weights)
CHAPTERS = [f"{SIMULATION}/chapters/{model.name}" for model in AUTHORS]
LENGTHS = sorted({*COMPARISONS.matched_tokens, *COMPARISONS.opening_tokens})


rule count_words:
    """Count the words of every book and chapter, and list the texts that are left out."""
    input:
        manifests=[*rules.list_books.output, *expand("{folder}/manifest.csv", folder=CHAPTERS)],
        chapters=expand("{folder}/texts", folder=CHAPTERS),
    output:
        counts=f"{SIMULATION}/word_counts.bin",
        texts=f"{SIMULATION}/texts.csv",
        excluded=f"{SIMULATION}/excluded.csv",
        removed=f"{SIMULATION}/removed.csv",
    log:
        f"{LOGS}/count_words.log",
    conda:
        "../../envs/nlp.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0, mem_mb=lambda wildcards, threads: 1000 + 500 * threads),
    params:
        settings(min_words=WRITING.min_words),
    shell:
        job(
            "studies.simulation.compare.count_words --manifests {input.manifests:q} --counts {output.counts:q}"
            " --texts {output.texts:q} --excluded {output.excluded:q} --removed {output.removed:q} --threads {threads}"
        )


rule fetch_embedding_model:
    """Pin and download the embedding model."""
    input:
        weights=weight_files(EMBEDDING.weights),
    output:
        record=f"{SIMULATION}/embedding_model.json",
    log:
        f"{LOGS}/fetch_embedding_model.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(model=EMBEDDING.weights, **FETCHING),
    shell:
        job("llm.fetch --record {output.record:q}")


rule embed_texts:
    """Embed one shard of the books and chapters."""
    input:
        texts=rules.count_words.output.texts,
        chapters=rules.count_words.input.chapters,
        model=rules.fetch_embedding_model.output,
        instruction=locate(EMBEDDING.instruction),
    output:
        vectors=f"{SIMULATION}/vectors/{{shard}}.npz",
    log:
        f"{LOGS}/embed_texts/{{shard}}.log",
    conda:
        EMBEDDER.conda
    threads: EMBEDDER.threads
    resources:
        **EMBEDDER.resources,
    params:
        settings(settings=EMBEDDING, lengths=LENGTHS, **MACHINE),
    shell:
        job(
            "studies.simulation.embed.embed_texts --texts {input.texts:q} --shard {wildcards.shard}"
            " --vectors {output.vectors:q}"
        )


rule compare_similarity:
    """Compare how alike the texts are, within and between groups."""
    input:
        texts=rules.count_words.output.texts,
        vectors=expand(rules.embed_texts.output, shard=range(EMBEDDING.shards)),
        biographies=rules.unmask_biographies.output if BIOGRAPHER else [],
    output:
        tables=tables(SIMULATION, "groups similarity contrasts nearest openings"),
    log:
        f"{LOGS}/compare_similarity.log",
    conda:
        "../../envs/stats.yaml"
    threads: min(THREADS, 4)
    resources:
        **limits(gpu=0, mem_mb=8000),
    params:
        settings(settings=COMPARISONS),
    shell:
        job(
            "studies.simulation.compare.compare_similarity --texts {input.texts:q} --vectors {input.vectors:q}"
            " --biographies {input.biographies:q} --tables {output.tables:q}"
        )


rule compare_words:
    """Find the words that tell each group of chapters from the human books."""
    input:
        texts=rules.count_words.output.texts,
        counts=rules.count_words.output.counts,
    output:
        table=f"{SIMULATION}/lexical.csv",
    log:
        f"{LOGS}/compare_words.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(settings=study.simulation.lexical),
    shell:
        job(
            "studies.simulation.compare.compare_words --texts {input.texts:q} --counts {input.counts:q}"
            " --table {output.table:q}"
        )


rule project_texts:
    """Map the human books with UMAP, and place the chapters on that map."""
    input:
        texts=rules.count_words.output.texts,
        vectors=expand(rules.embed_texts.output, shard=range(EMBEDDING.shards)),
    output:
        table=f"{SIMULATION}/projection.csv",
    log:
        f"{LOGS}/project_texts.log",
    conda:
        "../../envs/umap.yaml"
    resources:
        **limits(gpu=0, mem_mb=8000),
    shell:
        job(
            "studies.simulation.compare.projection --texts {input.texts:q} --vectors {input.vectors:q}"
            " --table {output.table:q}"
        )
