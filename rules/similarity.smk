EMBEDDING = study.simulation.embedding
COMPARISONS = study.simulation.comparisons


rule count_words:
    input:
        expand(rules.write_chapters.output.texts, name=simulation.writers),
        manifests=[*rules.list_books.output, *expand(rules.write_chapters.output.manifest, name=simulation.writers)],
    output:
        counts=f"{SIMULATION}/word_counts.bin",
        texts=f"{SIMULATION}/texts.csv",
        excluded=f"{SIMULATION}/excluded.csv",
    log:
        f"{LOGS}/count_words.log",
    benchmark:
        f"{USAGE}/count_words.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: study.threads
    resources:
        mem_mb=lambda wildcards, threads: 1000 + 500 * threads,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.compare.count_words", min_words=WRITING.min_words),
    shell:
        "{params.python} {params.job} --manifests {input.manifests:q} --threads {threads} --counts {output.counts:q}"
        " --texts {output.texts:q} --excluded {output.excluded:q} 2> {log:q}"


rule fetch_embedding_model:
    input:
        simulation.embedding_files,
    output:
        f"{SIMULATION}/embedding_model.json",
    log:
        f"{LOGS}/fetch_embedding_model.log",
    benchmark:
        f"{USAGE}/fetch_embedding_model.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.embed.fetch_weights", model=EMBEDDING.weights, store=study.store),
    shell:
        "{params.python} {params.job} --record {output:q} 2> {log:q}"


rule embed_texts:
    input:
        rules.fetch_embedding_model.output,
        simulation.embedding_files,
        locate(EMBEDDING.instruction),
        expand(rules.write_chapters.output.texts, name=simulation.writers),
        texts=rules.count_words.output.texts,
    output:
        f"{SIMULATION}/vectors/{{shard}}.npz",
    log:
        f"{LOGS}/embed_texts/{{shard}}.log",
    benchmark:
        f"{USAGE}/embed_texts/{{shard}}.tsv"
    conda:
        lambda wildcards: f"../envs/{simulation.embedding_needs.env}.yaml"
    threads: simulation.embedding_needs.threads
    resources:
        mem_mb=simulation.embedding_needs.mem_mb,
        runtime=simulation.embedding_needs.runtime,
        gpu=simulation.embedding_needs.gpu,
    params:
        python=python,
        job=job(
            "studies.simulation.embed.embed_texts",
            settings=EMBEDDING,
            lengths=sorted({*COMPARISONS.matched_tokens, *COMPARISONS.opening_tokens}),
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --texts {input.texts:q} --shard {wildcards.shard} --vectors {output:q}"
        " 2> {log:q}"


rule compare_similarity:
    input:
        texts=rules.count_words.output.texts,
        vectors=expand(rules.embed_texts.output, shard=range(EMBEDDING.shards)),
        biographies=rules.unmask_biographies.output if simulation.biographer else [],
    output:
        tables(SIMULATION, "groups similarity contrasts nearest openings"),
    log:
        f"{LOGS}/compare_similarity.log",
    benchmark:
        f"{USAGE}/compare_similarity.tsv"
    conda:
        "../envs/stats.yaml"
    threads: min(study.threads, 4)
    resources:
        mem_mb=8000,
        runtime=60,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.compare.compare_similarity", settings=COMPARISONS, folder=SIMULATION),
    shell:
        "{params.python} {params.job} --texts {input.texts:q} --vectors {input.vectors:q}"
        " --biographies {input.biographies:q} 2> {log:q}"


rule compare_words:
    input:
        texts=rules.count_words.output.texts,
        counts=rules.count_words.output.counts,
    output:
        f"{SIMULATION}/lexical.csv",
    log:
        f"{LOGS}/compare_words.log",
    benchmark:
        f"{USAGE}/compare_words.tsv"
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.compare.compare_words", settings=study.simulation.lexical),
    shell:
        "{params.python} {params.job} --texts {input.texts:q} --counts {input.counts:q} --table {output:q}"
        " 2> {log:q}"


rule project_texts:
    input:
        texts=rules.count_words.output.texts,
        vectors=expand(rules.embed_texts.output, shard=range(EMBEDDING.shards)),
    output:
        f"{SIMULATION}/projection.csv",
    log:
        f"{LOGS}/project_texts.log",
    benchmark:
        f"{USAGE}/project_texts.tsv"
    conda:
        "../envs/umap.yaml"
    threads: 1
    resources:
        mem_mb=8000,
        runtime=60,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.compare.projection"),
    shell:
        "{params.python} {params.job} --texts {input.texts:q} --vectors {input.vectors:q} --table {output:q}"
        " 2> {log:q}"


rule draw_simulation:
    input:
        rules.compare_similarity.output,
        rules.compare_words.output,
        rules.project_texts.output,
    output:
        figures(SIMULATION, "similarity genres contrasts openings map lexical"),
    log:
        f"{LOGS}/draw_simulation.log",
    benchmark:
        f"{USAGE}/draw_simulation.tsv"
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.simulation.figures.plot_simulation", tables=SIMULATION, figures=f"{SIMULATION}/figures"),
    shell:
        "{params.python} {params.job} 2> {log:q}"


OUTPUTS["simulation"] = [
    *rules.count_words.output,
    *rules.compare_similarity.output,
    *rules.compare_words.output,
    *rules.project_texts.output,
    *rules.draw_simulation.output,
    *provenance(RESULTS, simulation.envs),
]
