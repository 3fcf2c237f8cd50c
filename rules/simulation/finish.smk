rule plot_simulation:
    """Plot the similarities, the map and the telling words."""
    input:
        tables=[*rules.compare_similarity.output, *rules.compare_words.output, *rules.project_texts.output],
    output:
        figures=figures(SIMULATION, "similarity genres contrasts openings map lexical"),
    log:
        f"{LOGS}/plot_simulation.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job("studies.simulation.figures.plot_simulation --tables {input.tables:q} --figures {output.figures:q}")


SIMULATION_PINS = [*pinned(*SIMULATION_MODELS), *rules.fetch_embedding_model.output]
# What the study ends with, and its part of the report reads.
SIMULATION_FILES = [
    *rules.list_books.output,
    *rules.compare_similarity.input.biographies,
    *expand("{folder}/{file}", folder=CHAPTERS, file=["texts", "manifest.csv", "quality.csv"]),
    *rules.count_words.output,
    *rules.plot_simulation.input,
    *rules.plot_simulation.output,
    *SIMULATION_PINS,
    *provenance("umap", EMBEDDER.env, *(needs(model).env for model in SIMULATION_MODELS)),
]
