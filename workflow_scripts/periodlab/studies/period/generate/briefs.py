"""Which novels a workflow writes: premises x replicates x conditions x wordings, with their seeds and order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from periodlab.config.generation import Assignment, Condition, Workflow
from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.core.files import digest, stable_number
from periodlab.llm.prompt_files import read_instruction, read_premises

MAX_NOVELS = 100_000


@dataclass(frozen=True)
class Labels:
    """What results call a novel. None of this reaches a request."""

    id: str
    workflow: str
    condition: str
    pair: str
    premise: str
    replicate: str
    wording: str
    # The novel's turn among those of its premise and replicate, counted from 1.
    order: int


@dataclass(frozen=True)
class Brief:
    """One novel to write."""

    labels: Labels
    premise: str
    style: str
    sampling: Sampling
    seed: int


@dataclass(frozen=True)
class Wording:
    condition: str
    # Counted from 1; empty in a condition without an instruction.
    number: str
    style: str
    sampling: Sampling


def wordings(workflow: Workflow, condition: Condition) -> list[Wording]:
    sampling = workflow.sampling.model_copy(update=condition.sampling.model_dump(exclude_none=True))
    return [
        Wording(condition.name, str(number), read_instruction(path), sampling)
        for number, path in enumerate(condition.prompts, 1)
    ] or [Wording(condition.name, "", "", sampling)]


def briefs(assignment: Assignment, shard: int | None = None) -> list[Brief]:
    """The novels of one shard, or of all, in the order in which they are started."""
    workflow = assignment.workflow
    paired = workflow.strategy == "paired"
    premises = read_premises(workflow.premises, workflow.premise_count)
    arms = [wordings(workflow, condition) for condition in assignment.conditions]
    rounds = range(1, max(map(len, arms)) + 1)
    if len(premises) * workflow.replicates * len(rounds) * len(arms) > MAX_NOVELS:
        raise UserError(f"workflow {workflow.name} has over {MAX_NOVELS:,} novels; lower premise_count or replicates")

    def novels() -> Iterator[Brief]:
        cells = product(rounds, range(1, workflow.replicates + 1), premises)
        for position, (round_, replicate, premise) in enumerate(cells):
            premise_id = f"p{digest(premise)[:10]}"
            cell = f"{premise_id}-r{replicate}-w{round_}"
            # A pair needs a text from every condition, so one with fewer wordings starts on them again.
            members = [arm[(round_ - 1) % len(arm)] for arm in arms if paired or round_ <= len(arm)]
            lead = position % len(members)
            for order, wording in enumerate(members[lead:] + members[:lead], 1):
                # A shared seed cannot depend on any one condition's words.
                seed = stable_number(workflow.seed, premise, replicate, round_ if paired else wording.style)
                labels = Labels(
                    id=f"{workflow.name}--{wording.condition}--{cell}",
                    workflow=workflow.name,
                    condition=wording.condition,
                    pair=f"{workflow.name}--{cell}" if paired else "",
                    premise=premise_id,
                    replicate=str(replicate),
                    wording=wording.number,
                    order=order,
                )
                yield Brief(labels, premise, wording.style, wording.sampling, seed)

    return [brief for brief in novels() if shard in (None, brief.seed % workflow.shards)]
