"""The faults in a simulation's settings that show before any job starts."""

from collections.abc import Sequence
from typing import get_args

from periodlab.cli.plan import LocalPart, Plan
from periodlab.config.models import Model
from periodlab.config.simulation import Arm, Part, Simulation, Writing
from periodlab.core.errors import UserError, require_known
from periodlab.corpus.manifest import Text
from periodlab.llm.lengths import BYTES_PER_WORD, USUAL_TOKENS_PER_WORD, room, size
from periodlab.llm.prompt_files import read_instruction
from periodlab.llm.request import Request
from periodlab.studies.simulation.write.chapter_prompts import MIN_LENGTH, Prompts
from periodlab.studies.simulation.write.list_books import join_corpora
from periodlab.studies.simulation.write.orders import authors_by_genre, orders


def simulation_roles(plan: Plan) -> tuple[Model | None, Model | None, list[Model]]:
    """The biographer and the guesser, if the design needs them, and the models that write chapters."""
    settings = plan.study.simulation
    assert settings
    lives = settings.biographies if any(arm.style == "complex" for arm in settings.design) else None
    writers = dict.fromkeys(name for arm in settings.design for name in arm.models)
    guesser = plan.models[lives.guesser] if lives and lives.guesser else None
    return plan.models[lives.model] if lives else None, guesser, [plan.models[name] for name in writers]


def simulation_parts(plan: Plan) -> dict[str, LocalPart]:
    """The roles that `studies.trials` tries before anything is bought."""
    assert plan.study.simulation
    biographer, guesser, writers = simulation_roles(plan)
    others = {"biographer": biographer, "guesser": guesser, "embedding": plan.study.simulation.embedding.weights}
    parts = {f"writer-{model.name}": model for model in writers} | others
    return {part: LocalPart(model, model) for part, model in parts.items() if model and not model.remote}


def check_simulation(plan: Plan) -> None:
    settings = plan.study.simulation
    assert settings
    require_known("simulation.corpora", "corpus", settings.corpora, set(plan.corpora))
    if counted := [name for name in settings.corpora if plan.corpora[name].counts]:
        raise UserError(f"simulation.corpora: {counted[0]} holds counts and no texts to embed; take it out")
    wanted = [name for arm in settings.design for name in arm.models]
    if settings.biographies:
        wanted += filter(None, [settings.biographies.model, settings.biographies.guesser])
    if wanted and not plan.study.models:
        raise UserError(f"simulation: no model is named {wanted[0]}; add it under `models`")
    require_known("simulation", "model", wanted, {model.name for model in plan.study.models})
    read_instruction(settings.embedding.instruction)
    corpora = {name: plan.texts[name] for name in settings.corpora}
    _check_books(settings, join_corpora(corpora, settings.genres, settings.metadata))
    _check_requests(plan, settings)
    check_lengths(settings)


def check_lengths(writing: Writing) -> None:
    """Refuse the lengths at which every biography or chapter would be thrown away."""
    for arm in writing.design:
        held = int(arm.max_tokens / USUAL_TOKENS_PER_WORD)
        if (words := min(held, arm.words) if arm.style == "complex" else held) < writing.min_words:
            setting = "max_tokens" if words == held else "words"
            raise UserError(
                f"simulation, prompt {arm.prompt}: its chapters will have about {words:,} words, and one under "
                f"{writing.min_words:,} is left out; raise {setting}, or lower min_words"
            )
    if (lives := writing.biographies) and lives.max_tokens / USUAL_TOKENS_PER_WORD < MIN_LENGTH * lives.words:
        raise UserError(
            "simulation.biographies: max_tokens would cut every biography too short; raise it, or lower words"
        )


def _check_books(settings: Simulation, books: Sequence[Text]) -> None:
    human = [book for book in books if not book.model]
    genres = {book.genre for book in human if book.genre}
    if not genres:
        raise UserError("simulation: no human text has a genre; use a manifest with a `genre` column, or `metadata`")
    wanted = [settings.genre(name).name for arm in settings.design for name in arm.genres]
    require_known("simulation.design", "genre of human texts", wanted, genres)
    require_known("simulation.lexical.background", "group", settings.lexical.background, {b.group for b in human})
    for genre, authors in authors_by_genre(settings, books).items():
        if not authors:
            raise UserError(f"simulation: no human text in {genre} has an author to base a biography on; add authors")


def _check_requests(plan: Plan, settings: Simulation) -> None:
    biographer, guesser, _ = simulation_roles(plan)
    life = "x" * (settings.biographies.words * BYTES_PER_WORD) if settings.biographies else ""
    if model := biographer:
        prompts = Prompts(settings, model)
        _check_request(model, prompts.biography("One"), "biographies")
        if prompts.biography("One").messages == prompts.biography("Two").messages:
            raise UserError(
                f"the author would not reach the model; put {{{{ author }}}} in {settings.templates.biography}"
            )
    if model := guesser:
        _check_request(model, Prompts(settings, model).guess(life), "biographies")
    for arm in settings.design:
        for name in arm.models:
            _check_arm(settings.writing, arm, plan.models[name], life)


def _check_arm(writing: Writing, arm: Arm, model: Model, life: str) -> None:
    """A part that the row varies must reach the request, or its comparison would be a false null."""
    parts = [part for part in get_args(Part) if arm.style == "complex" and (part != "year" or arm.years)]
    probe = writing.model_copy(update={"design": [arm.model_copy(update={"chapters": 1, "ablate": parts})]})
    prompts = Prompts(writing, model)
    requests = {}
    for order in orders(probe, model.name):
        requests[order.without] = request = prompts.chapter(order, life if order.has("biography") else "")
        _check_request(model, request, f"prompt {arm.prompt}")
    for part in sorted({"biography", "year", *arm.ablate}.intersection(parts)):
        if requests[part].messages == requests[None].messages:
            raise UserError(f"prompt {arm.prompt} is the same without its {part}; put that part in the templates")


def _check_request(model: Model, request: Request, place: str) -> None:
    model.check(request.sampling, f"simulation, {place}")
    if size(*(message.content for message in request.messages)) > room(model.context_tokens, request.max_tokens):
        raise UserError(
            f"simulation, {place}: the prompt and a reply of {request.max_tokens:,} tokens do not fit model "
            f"{model.name}; raise its context_tokens from {model.context_tokens}, or lower max_tokens"
        )
