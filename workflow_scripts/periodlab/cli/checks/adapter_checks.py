"""The faults in an adapter study's settings that show before any job starts."""

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.plan import Plan
from periodlab.core.errors import UserError, require_known
from periodlab.corpus.listing.sources import list_texts
from periodlab.llm.templates import Template
from periodlab.studies.adapter.evaluation.lexicon import read_lexicon
from periodlab.studies.adapter.facts.checker import Question
from periodlab.studies.adapter.facts.labelled import read_pairs
from periodlab.studies.adapter.facts.names import read_not_names
from periodlab.studies.adapter.pairs.books import Book, choose_books, divide, scale_authors
from periodlab.studies.adapter.pairs.moderniser import Moderniser
from periodlab.studies.adapter.pairs.pair_entries import read_entries


def check_adapter(plan: Plan) -> None:
    roles = Roles(plan)
    modernising = roles.adapter.modernising
    roles.moderniser.check(modernising.sampling, "adapter.modernising")
    Moderniser(modernising, roles.moderniser)
    for name in roles.systems:
        roles.instruction(name)
    divide_books(roles)
    for item in roles.adapter.pairs:
        read_entries(item.table)
    _check_rewriting(roles)
    _check_evaluation(roles)


def divide_books(roles: Roles) -> list[Book]:
    """The study's books, each with its set, as their listings give them."""
    plan, adapter = roles.plan, roles.adapter
    calibrating = scale_authors(plan.calibration_corpora, plan.period.calibration.period)
    return divide(choose_books(adapter.corpora, adapter.books), adapter.books, calibrating)


def _check_rewriting(roles: Roles) -> None:
    rewriting = roles.adapter.rewriting
    if roles.checker:
        Question(rewriting.facts, roles.checker)
    read_not_names(rewriting.facts.not_names)
    read_pairs(rewriting.facts.audit)
    require_known("adapter.rewriting.corpora", "corpus", rewriting.corpora, set(roles.plan.corpora))
    for name in rewriting.corpora:
        if roles.plan.corpora[name].counts:
            raise UserError(f"adapter.rewriting.corpora: {name} has counts but no text; choose another corpus")


def _check_evaluation(roles: Roles) -> None:
    evaluation, inputs, targets = roles.adapter.evaluation, roles.adapter.evaluation.inputs, roles.adapter.targets
    Template(evaluation.heading, ()).render()
    for corpus in inputs.corpora:
        list_texts(corpus)
    if evaluation.anachronisms and not read_lexicon(evaluation.anachronisms).terms:
        raise UserError(f"{evaluation.anachronisms} lists no terms; put one word or phrase on each line")
    if max(inputs.min_words, targets.min_words) > min(inputs.max_words, targets.max_words):
        raise UserError("adapter.evaluation.inputs: no real target can be that long; match min_words and max_words")
    condition = evaluation.join.condition
    if roles.joined and condition in {existing.name for existing in roles.plan.period.conditions}:
        raise UserError(f"the period study has a condition named {condition}; rename `join.condition`")
