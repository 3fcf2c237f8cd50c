"""Finds, before anything is bought, the lengths at which every biography or chapter would be thrown away."""

from periodlab.config.simulation import Writing
from periodlab.core.errors import UserError
from periodlab.llm.lengths import USUAL_TOKENS_PER_WORD
from periodlab.studies.simulation.write.chapter_prompts import MIN_LENGTH


def check_lengths(writing: Writing) -> None:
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
