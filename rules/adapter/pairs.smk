from periodlab.cli.checks.adapter_checks import divide_books
from periodlab.cli.adapter_roles import Roles
from periodlab.core.files import digest
from periodlab.corpus.fetch.obtain import download_round

roles = Roles(plan)
BOOKS = divide_books(roles)
MODERNISER = needs(roles.moderniser)
MODERNISING = {"settings": study.adapter.modernising, "model": roles.moderniser, "store": study.store}
REGISTERS = [register.template for register in study.adapter.modernising.registers]
MODERNISING_PROMPTS = [locate(path) for path in (study.adapter.modernising.plan, *REGISTERS)]
CLASSIFYING = needs(roles.entailment)
FACTS = study.adapter.rewriting.facts
# The fact gate without a checker.
DIRECT_GATE = [f"{ADAPTER}/entailment.json", locate(FACTS.not_names)]
PAIR_GATE = {"settings": study.adapter.modernising, "facts": FACTS, **MACHINE}
# Changes when a book comes, goes or moves to another set, and when a download is to be tried again.
BOOKS_STATE = digest([list(map(str, BOOKS)), [download_round(corpus, study.store) for corpus in study.adapter.corpora]])


rule partition_books:
    """Fetch the books, and divide them by author into the adapter's, the judge's and the evaluation set."""
    input:
        listings=[corpus.source for corpus in study.adapter.corpora if corpus.source.is_file()],
        books=[book.file for book in BOOKS if book.file.is_file()],
    output:
        partition=f"{ADAPTER}/partition.csv",
    log:
        f"{LOGS}/partition_books.log",
    localrule: True
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(
            corpora=study.adapter.corpora,
            settings=study.adapter.books,
            scale_corpora=plan.calibration_corpora,
            side=CALIBRATION.period,
            store=study.store,
        ),
        listing=BOOKS_STATE,
    shell:
        job("studies.adapter.pairs.partition --partition {output.partition:q}")


rule draw_targets:
    """Draw each set's passages from its books."""
    input:
        partition=rules.partition_books.output,
    output:
        targets=f"{ADAPTER}/targets.jsonl",
        books=f"{ADAPTER}/books.csv",
        removed=f"{ADAPTER}/removed.csv",
    log:
        f"{LOGS}/draw_targets.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(settings=study.adapter.targets),
    shell:
        job(
            "studies.adapter.pairs.targets --partition {input.partition:q} --targets {output.targets:q}"
            " --books {output.books:q} --removed {output.removed:q}"
        )


rule forecast_pairs:
    """Work out which modern versions the store lacks, and what they may cost."""
    input:
        targets=rules.draw_targets.output.targets,
        prompts=ancient(MODERNISING_PROMPTS),
    output:
        forecasts=f"{SCRATCH}/pairs.json",
    log:
        f"{LOGS}/forecast_pairs.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(ablation=study.adapter.ablation, **MODERNISING),
    shell:
        job("studies.adapter.pairs.forecast_pairs --targets {input.targets:q} --forecasts {output.forecasts:q}")


rule modernise:
    """Write a modern version of each passage."""
    input:
        targets=rules.draw_targets.output.targets,
        prompts=MODERNISING_PROMPTS,
        model=pinned(roles.moderniser),
        approval=approval(roles.moderniser),
    output:
        pairs=f"{ADAPTER}/pairs/modernised.jsonl",
        unusable=f"{ADAPTER}/pairs/unusable.jsonl",
    log:
        f"{LOGS}/modernise.log",
    localrule: roles.moderniser.remote
    conda:
        MODERNISER.conda
    threads: MODERNISER.threads
    resources:
        **MODERNISER.resources,
    params:
        settings(device=plan.device, **MODERNISING),
    shell:
        job(
            "studies.adapter.pairs.modernise --targets {input.targets:q} --pairs {output.pairs:q}"
            " --unusable {output.unusable:q}"
        )


use rule modernise as modernise_for_ablation with:
    # The same in the formal register alone.
    input:
        **dict(rules.modernise.input.items()),
        # Side by side, the two jobs would each buy the plans.
        after=rules.modernise.output.pairs,
    output:
        pairs=f"{ADAPTER}/ablation/modernised.jsonl",
        unusable=f"{ADAPTER}/ablation/unusable.jsonl",
    log:
        f"{LOGS}/modernise_for_ablation.log",
    params:
        settings(device=plan.device, ablation=True, **MODERNISING),


rule read_pair_tables:
    """Read the pairs that were made elsewhere, and cut their targets from the books."""
    input:
        partition=rules.partition_books.output,
        tables=[locate(item.table) for item in study.adapter.pairs],
    output:
        pairs=f"{ADAPTER}/pairs/from_tables.jsonl",
    log:
        f"{LOGS}/read_pair_tables.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(tables=study.adapter.pairs),
    shell:
        job("studies.adapter.pairs.pair_tables --partition {input.partition:q} --pairs {output.pairs:q}")


rule gate_pairs:
    """Keep the modernisations that say what their passages say, and stop if too few do."""
    input:
        modernised=rules.modernise.output.pairs,
        unusable=rules.modernise.output.unusable,
        joined=rules.read_pair_tables.output.pairs,
        gate=DIRECT_GATE,
    output:
        pairs=f"{ADAPTER}/pairs.jsonl",
        dropped=f"{ADAPTER}/dropped.csv",
    log:
        f"{LOGS}/gate_pairs.log",
    conda:
        CLASSIFYING.conda
    threads: CLASSIFYING.threads
    resources:
        **CLASSIFYING.resources,
    params:
        settings(**PAIR_GATE),
    shell:
        job(
            "studies.adapter.pairs.gate_pairs --modernised {input.modernised:q} --unusable {input.unusable:q}"
            " --joined {input.joined:q} --pairs {output.pairs:q} --dropped {output.dropped:q}"
        )


use rule gate_pairs as gate_pairs_for_ablation with:
    input:
        modernised=rules.modernise_for_ablation.output.pairs,
        unusable=rules.modernise_for_ablation.output.unusable,
        joined=rules.gate_pairs.output.pairs,
        gate=DIRECT_GATE,
    output:
        pairs=f"{ADAPTER}/ablation/pairs.jsonl",
        dropped=f"{ADAPTER}/ablation/dropped.csv",
    log:
        f"{LOGS}/gate_pairs_for_ablation.log",
    params:
        settings(ablation=True, **PAIR_GATE),
