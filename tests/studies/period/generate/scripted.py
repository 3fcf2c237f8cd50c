"""Stand-ins for a model, and a way to run conversations against them without a store."""

import random
import re
from dataclasses import dataclass

from periodlab.config.generation import Assignment
from periodlab.llm.request import Completion
from periodlab.studies.period.generate.strategies import drafts, write_novel

CONDITIONS = [
    {"name": "period", "prompts": ["resources/prompts/conditions/victorian.txt"]},
    {"name": "control", "prompts": ["resources/prompts/conditions/zero_style.txt"]},
]
LOCAL = {"name": "m", "backend": "transformers", "model": "asked/model"}
WORDS = "the a and of to in she he it was had went saw door road rain lamp field slowly again never home old cold"


def assign(conditions=CONDITIONS, model=LOCAL, **workflow):
    defaults = {"name": "w", "model": "m", "strategy": "paired", "premise_count": 1, "chapters": 3}
    workflow = defaults | {"words_per_chapter": 100, "note_words": 20} | workflow
    return Assignment.model_validate({"workflow": workflow, "conditions": conditions, "model": model})


def prose(words, seed):
    """Ten-word sentences that repeat no other call's."""
    draw = random.Random(str(seed))
    return " ".join(" ".join(draw.choices(WORDS.split(), k=10)).capitalize() + "." for _ in range(-(-words // 10)))


def words_asked(prompt):
    return int(re.search(r"(\d+) (?:more )?words", prompt)[1])


def obedient(request):
    return prose(words_asked(request.messages[-1].content), request)


def in_turn(*replies):
    """Give these replies, and then obey."""
    script = iter(replies)
    return lambda request: next(script, None) or obedient(request)


@dataclass
class Run:
    novel: object
    requests: list

    @property
    def text(self):
        return " ".join(paragraph for passage in self.novel.passages for paragraph in passage.paragraphs)

    @property
    def statuses(self):
        return [passage.status for passage in self.novel.passages]


def converse(draft, model=obedient):
    """`model` takes a request and returns the text, or the text and the finish."""
    talk, requests, completion = write_novel(draft), [], None
    try:
        while True:
            requests.append(request := talk.send(completion))
            reply = model(request)
            text, finish = (reply, "stop") if isinstance(reply, str) else reply
            completion = Completion(text, finish, 1, len(text.split()), "real/model")
    except StopIteration as end:
        return Run(end.value, requests)


def first_novel(model=obedient, **settings):
    return converse(drafts(assign(**settings))[0], model)


def all_requests(assignment):
    shards = range(assignment.workflow.shards)
    return [request for shard in shards for draft in drafts(assignment, shard) for request in converse(draft).requests]
