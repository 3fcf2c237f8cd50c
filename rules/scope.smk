# Which studies a run is asked for, and so what it budgets for and reports on.
from periodlab.cli.workflow.outputs import record_outputs, where_to_look
from periodlab.core.sources import require_unedited


def with_report(name):
    if name not in FINISHED:
        raise UserError(f"the config has no `{name}` section; add one, or run {' or '.join(FINISHED)}")
    return [*FINISHED[name], REPORT]


def asked_studies(wildcards=None):
    """The studies that the run's targets name, with their files. To ask for the report alone is to ask for all."""
    asked = this_run.graph.asked(*rules.write_report.output, *rules.pack_deposit.output, *BUDGETING)
    return {name: files for name, files in FINISHED.items() if asked.issuperset(files)} or FINISHED


def asked_files(wildcards):
    checked(this_run.foretell, asked_studies(), logger)
    return [file for files in asked_studies().values() for file in files]


def counts_of_own_books(wildcards):
    """They stand in for books that nobody else could fetch."""
    own = "period" in asked_studies() and any(item.folder or item.manifest or item.table for item in study.corpora)
    return rules.export_counts.output if own else []


def possible_outputs():
    extras = rules.export_counts.output if study.period else []
    return this_run.graph.made_with([*rules.all.input.results, *extras])


def conclude(rules_run):
    checked(require_unedited, this_run.folder)
    if "write_report" in rules_run:
        # Such as the tables of a workflow that is gone.
        record_outputs(study.results, possible_outputs(), remove_others=True)
    print(where_to_look(RESULTS, rules_run), end="")


def is_asked(files):
    """Whether the run's targets need any of these files. `estimate` alone speaks of all."""
    asked = this_run.graph.asked(*BUDGETING)
    return asked.issubset([*BUDGETING, this_run.approval]) or not asked.isdisjoint(files)


def forecasts():
    """The forecast of each stage that the run needs, and whether that stage may buy."""
    if study.period and (assignments := asked_assignments()):
        yield rules.forecast_novels.output[0], any(assignment.model.paid for assignment in assignments)
    if study.adapter and is_asked(rules.modernise.output):
        yield rules.forecast_pairs.output[0], roles.moderniser.paid
    if study.simulation and is_asked(rules.list_books.output):
        yield rules.forecast_simulation.output[0], any(model.paid for model in SIMULATION_MODELS)


def fact_checks(wildcards):
    """The forecasts of a paid checker's verdicts, which follow from the config alone."""
    bought = study.adapter and roles.checker and roles.checker.paid and is_asked([*JUDGE, *rules.audit_gate.output])
    return roles.forecasts() if bought else []


def trials(wildcards):
    """A trial of each local model that would work on what this run buys."""
    buying = {}
    if study.adapter and is_asked([*rules.partition_books.output, *rules.fetch_entailment_model.output]):
        buying["adapter"] = [roles.moderniser, roles.checker, *(plan.assignments[name].model for name in roles.joined)]
    if study.simulation and is_asked(rules.list_books.output):
        buying["simulation"] = SIMULATION_MODELS
    paid = [name for name, models in buying.items() if any(model and model.paid for model in models)]
    return [f"{SCRATCH}/tried/{name}/{part}" for name in paid for part in PARTS[name]]
