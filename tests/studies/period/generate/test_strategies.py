from itertools import pairwise

import pytest

from periodlab.core.files import digest
from periodlab.llm.lengths import BYTES_PER_TOKEN
from periodlab.studies.period.generate.check import check_assignment
from periodlab.studies.period.generate.strategies import drafts
from tests.studies.period.generate.scripted import LOCAL, assign, converse, first_novel, in_turn, obedient, prose

STRATEGIES = ["chapters", "paired", "chunked"]
REFUSAL = "I'm sorry, but I can't help with that."
LOOP = "She walked to the door and looked out at the rain again. " * 10


def content(request):
    return "\n".join(message.content for message in request.messages)


@pytest.mark.parametrize(("strategy", "requests"), [("chapters", 4), ("paired", 3), ("chunked", 17)])
def test_a_good_model_is_asked_once_for_each_piece(strategy, requests):
    run = first_novel(strategy=strategy, words_per_chapter=90)
    assert len(run.requests) == run.novel.tally["requests"] == requests
    assert len(run.text.split()) == run.novel.requested_words == 270
    assert set(run.statuses) == {"complete"}
    assert (run.novel.model, run.novel.excluded) == ("real/model", "")


def test_the_plan_and_earlier_chapters_are_context_and_the_plan_is_not_text():
    run = first_novel(in_turn("Anna loses the farm."), strategy="chapters")
    for earlier, later in pairwise(run.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    assert [message.content for message in run.requests[-1].messages if message.role == "assistant"] == [
        "Anna loses the farm.",
        *(passage.paragraphs[0] for passage in run.novel.passages[:2]),
    ]
    assert "Anna" not in run.text


def test_chunks_carry_the_summary_and_the_last_words_alone():
    first = prose(300, 1)
    run = first_novel(in_turn(first, "Anna lost the farm."), strategy="chunked", words_per_chapter=900)
    system, asked = run.requests[2].messages
    assert "Anna lost the farm." in system.content
    assert first[-300:] in system.content and first[:300] not in system.content
    assert "part 2 of 3 of chapter 1" in asked.content
    assert "Anna lost the farm." in content(run.requests[3]), "the model updates its own summary"
    assert "Anna" not in run.text
    assert [passage.chapter for passage in run.novel.passages] == [1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_a_failed_summary_leaves_the_earlier_one():
    script = in_turn(None, "Anna lost the farm.", None, REFUSAL)
    run = first_novel(script, strategy="chunked", retries=0)
    assert "Anna lost the farm." in run.requests[4].messages[0].content
    assert (run.novel.tally["failed_notes"], run.novel.excluded) == (1, "")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_conditions_differ_in_their_instruction_alone_and_every_prose_request_ends_with_it(strategy):
    seen = []
    for draft in drafts(assign(strategy=strategy, parts=1, continuations=4)):
        run = converse(draft, in_turn(*(prose(20, number) for number in range(20))))
        assert run.novel.tally["continuations"] == 6
        asked = [request.messages[-1].content for request in run.requests]
        assert all(text.count(draft.brief.style) == 1 for text in asked if not text.startswith("Summarise"))
        seen.append([content(request).replace(draft.brief.style, "") for request in run.requests])
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        (" ", "empty"),
        ("## Chapter 1\n\nTo be continued...", "empty"),
        (("<think>First I must", "length"), "empty"),
        (REFUSAL, "refusals"),
        (f"## Chapter 1\n\n{REFUSAL}", "refusals"),
        ((prose(100, 1), "refusal"), "refusals"),
        (LOOP, "loops"),
        ((prose(70, 1) + " And" + " on and" * 50, "length"), "loops"),
    ],
)
def test_a_bad_reply_is_asked_for_again_and_leaves_no_trace(bad, fault):
    run = first_novel(in_turn(bad))
    assert run.requests[1].messages == run.requests[0].messages
    assert [request.attempt for request in run.requests] == [0, 1, 0, 0]
    assert run.text == " ".join(map(obedient, run.requests[1:]))
    assert run.novel.tally[fault] == run.novel.tally["retries"] == 1


def test_a_chapter_that_repeats_an_earlier_one_is_retried_without_sight_of_it():
    chapter = prose(100, 1)
    run = first_novel(in_turn(chapter, chapter.upper()))
    assert run.novel.tally["loops"] == 1
    assert chapter in content(run.requests[1]) and chapter[:100] not in content(run.requests[2])
    assert run.text.lower().count(chapter.lower()) == 1


@pytest.mark.parametrize("finish", ["length", "stop"])
def test_a_cut_off_reply_is_continued_from_its_last_whole_sentence(finish):
    run = first_novel(in_turn((prose(70, 1) + " Then Zed opened the", finish)), chapters=1)
    assert run.requests[1].messages[-2].content == prose(70, 1)
    assert "Zed" not in run.text
    assert (run.statuses, run.novel.tally["truncations"], run.novel.tally["continuations"]) == (["complete"], 1, 1)


def test_a_cut_off_reply_of_full_length_is_trimmed_and_marked():
    run = first_novel(in_turn((prose(150, 1) + " Then Zed", "length")), chapters=1)
    assert (run.statuses, run.text) == (["trimmed"], prose(150, 1))


def test_a_continuation_that_restates_the_last_words_adds_them_once():
    script = in_turn(prose(30, 1) + " Zed came.", "Zed came.\n\n" + prose(70, 2))
    assert first_novel(script, chapters=1).text.count("Zed came.") == 1


def test_a_passage_that_stays_short_is_left_out_of_text_and_context():
    run = first_novel(in_turn(None, "Zed came.", "Zed sat.", "Zed left."), chapters=4)
    assert run.statuses == ["complete", "failed", "complete", "complete"]
    assert "Zed" not in run.text + content(run.requests[4])
    assert (run.novel.tally["short"], run.novel.excluded) == (3, "")


def test_a_novel_is_given_up_as_soon_as_too_many_passages_have_failed():
    run = first_novel(lambda request: REFUSAL, chapters=8)
    assert run.novel.excluded == "generation failed: 3 of 8 passages failed (refusals: 9)"
    assert (len(run.requests), run.text) == (9, "")


def test_no_chapter_is_bought_without_a_plan():
    run = first_novel(lambda request: "", strategy="chapters")
    assert (run.novel.excluded, len(run.requests)) == ("generation failed: no usable plan (empty: 3)", 3)


@pytest.mark.parametrize("context_tokens", [1000, 1500, 3000])
def test_the_oldest_chapters_make_way_and_the_plan_and_latest_words_stay(context_tokens):
    assignment = assign(model=LOCAL | {"context_tokens": context_tokens}, strategy="chapters", chapters=30)
    check_assignment(assignment, 1)
    run = converse(drafts(assignment)[0], in_turn("Anna loses the farm."))
    for request, previous in zip(run.requests[2:], run.novel.passages, strict=False):
        assert request.messages[2].content == "Anna loses the farm."
        assert previous.paragraphs[0].endswith(request.messages[-2].content)
        assert request.messages[-2].content[0].isupper()
        assert len(content(request)) / BYTES_PER_TOKEN + request.max_tokens <= context_tokens
    assert run.novel.passages[0].paragraphs[0] not in content(run.requests[-1])


def test_context_words_limits_the_earlier_prose():
    run = first_novel(chapters=12, context_words=250)
    shown = [sum(len(m.content) for m in request.messages if m.role == "assistant") for request in run.requests]
    assert 1000 < max(shown) <= 250 * 6


def test_an_overflow_shortens_the_context_for_good():
    def narrow(request):
        return ("", "overflow") if len(content(request)) > 5000 else obedient(request)

    run = first_novel(narrow, chapters=30)
    assert run.statuses == ["complete"] * 30
    assert (run.novel.tally["overflows"], run.novel.tally["retries"]) == (1, 0)


def test_a_request_that_can_never_fit_is_reported():
    run = first_novel(lambda request: ("", "overflow"))
    assert "context_tokens" in run.novel.excluded
    assert (len(run.requests), run.novel.model) == (1, "asked/model")


def test_a_model_that_thinks_has_room_to():
    assert assign().reply_tokens(100) == 250
    assert assign(model=LOCAL | {"thinking": True}).reply_tokens(100) == 8250


@pytest.mark.parametrize(
    ("strategy", "expected"), [("chapters", "31219acc1019"), ("paired", "e65bddd0b6cb"), ("chunked", "03ccb4a9ede3")]
)
def test_requests_are_those_that_users_have_stored(strategy, expected):
    """A change to a shipped template, a seed or a context rule makes every user generate their novels again."""
    replies = [prose(40, 0), LOOP, prose(30, 1) + " And", *(prose(100, number) for number in range(2, 40))]
    run = first_novel(in_turn(*replies), strategy=strategy, chapters=6, parts=1, context_words=250)
    asked = [[content(request), request.max_tokens, request.seed, request.attempt] for request in run.requests]
    assert digest(asked)[:12] == expected


def test_stored_replies_are_cleaned_as_when_they_were_stored():
    """What is kept of a reply is in the next prompt, so a change to cleaning makes users generate novels again."""
    frames = [
        "Certainly! Here is the first chapter of your novel:\n\n## Chapter 1: The Mill\n\n{}\n\n(Word count: 100)",
        "<think>Plan it.</think>**Chapter Two**\n{}\n\n---\nLet me know if you would like me to continue the story.",
        "Chapter 3: The Flood. {} To be continued...",
        "> {}\n\nSummary:\n- The miller leaves.\n- The rain stops.",
        "{}\n\n“Who is there?” asked Mr. Hale. “Come in, and",
        "{}\n\nThis chapter explores grief.\n\nTHE END",
    ]
    replies = [frame.format(prose(100, number)) for number, frame in enumerate(frames)]
    run = first_novel(in_turn(*replies), chapters=len(frames) + 1)
    assert digest([content(request) for request in run.requests])[:12] == "11f9e28e549d"
