import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.rewriting import Rewriting
from periodlab.llm.keys import request_key
from periodlab.llm.request import Completion, Request
from periodlab.llm.scores import Scores
from periodlab.studies.adapter.facts.checker import read_verdict
from periodlab.studies.adapter.facts.entailment import MAX_CLAIM, MAX_PREMISE, claims_of
from periodlab.studies.adapter.facts.gate import Fault
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, candidate_of, requests_for
from periodlab.studies.adapter.rewriting.preferences import rejected_by
from periodlab.studies.adapter.rewriting.selector import Choice, select


class ScriptedGate:
    """A candidate's text says which check it fails."""

    def __init__(self):
        self.asked = []

    def direct_fault(self, source, rewrite):
        return Fault("name", "") if "name" in rewrite else None

    def entailment_faults(self, pairs):
        self.asked += pairs
        return [Fault("unsupported", "") if "unsupported" in rewrite else None for _, rewrite in pairs]

    def checker_faults(self, pairs):
        assert not any("unsupported" in rewrite for _, rewrite in pairs)
        return [Fault("checker", "") if "checker" in rewrite else None for _, rewrite in pairs]


def perplexity(text):
    return float(text.split()[0])


CANDIDATES = st.tuples(st.integers(1, 9), st.sampled_from(["sound", "name", "unsupported", "checker", "short"]))


@given(st.lists(st.lists(CANDIDATES, min_size=1, max_size=8), max_size=4))
def test_the_choice_is_that_of_checking_everything_but_nothing_below_it_is_checked(plans):
    passages = [Passage(f"5 source {index}") for index in range(len(plans))]
    drawn = [
        [Candidate(f"{score} {flaw} {i}", "too short" * (flaw == "short")) for i, (score, flaw) in enumerate(plan)]
        for plan in plans
    ]
    gate = ScriptedGate()
    choices = select(passages, drawn, lambda texts: list(map(perplexity, texts)), gate)
    for choice, candidates in zip(choices, drawn, strict=True):
        sound = [candidate.text for candidate in candidates if "sound" in candidate.text]
        assert choice.text == min(sound, key=perplexity, default=choice.passage.text)
        assert all(candidate.fate for candidate in choice.candidates)
        asked = [rewrite for source, rewrite in gate.asked if source == choice.passage.text]
        assert not any("name" in text or "short" in text for text in asked)
        if sound:
            assert asked[-1] == choice.text
            assert choice.chosen.relative_perplexity == perplexity(choice.text) / 5


def reply(text, finish="stop"):
    return Completion(text, finish, 0, 0, "")


@pytest.mark.parametrize(("words", "fate"), [(5, "too short"), (6, ""), (16, ""), (17, "too long")])
def test_length_bounds(words, fate):
    assert candidate_of(reply("word " * words), Passage("a--b " * 5), Rewriting()).fate == fate


def test_a_copy_is_ranked_only_under_the_model_cards_procedure():
    fates = [
        candidate_of(reply("We, left."), Passage("We left"), Rewriting(by_sentence=by)).fate for by in (True, False)
    ]
    assert fates == ["copy", ""]


def test_a_speech_stays_a_speech():
    fates = [
        candidate_of(reply(text), Passage('"I can\'t go."'), Rewriting()).fate
        for text in ("I cannot go.", "“I cannot go.”")
    ]
    assert fates == ["quotation marks", ""]


def test_a_reply_that_broke_off_or_lost_its_lines_is_discarded():
    verse = Passage("the tide goes out\nthe mud comes in", "verse")
    assert candidate_of(reply(verse.text, "length"), verse, Rewriting()).fate == "truncated"
    assert candidate_of(reply("The tide retires, the mud comes in"), verse, Rewriting()).fate == "lines changed"
    assert candidate_of(reply("The tide retires,\n\n The mud comes in"), verse, Rewriting()) == Candidate(
        "The tide retires,\nThe mud comes in"
    )


@pytest.mark.parametrize(("words", "cap"), [(10, 220), (151, 333)])
def test_requests(words, cap):
    few, many = (
        requests_for(Passage("word " * words), Instruction("a", "b").messages, Rewriting(), k) for k in (1, 16)
    )
    assert many[:1] == few
    assert len({request.seed for request in many}) == 16
    assert {request.max_tokens for request in many} == {cap}
    assert [(one.sampling.temperature, one.favour) for one in many] == [(0, 2), (0, 1)] + [(0.6, 2)] * 14


def test_favoured_words_are_part_of_a_requests_key_and_the_model_cards_requests_have_none():
    messages = Instruction("a", "b").messages
    ours, more, card = (
        requests_for(Passage("We left."), messages, Rewriting(keep_words=keep), 1)[0] for keep in ([2], [3], [])
    )
    assert card == Request(ours.messages, Rewriting().sampling, 220, ours.seed)
    assert request_key("", ours) != request_key("", more)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *((text, True) for text in ("Yes", "**Yes.**", "Answer: yes", "Yes, they do.", "<think>No?</think>Yes")),
        *((text, False) for text in ("No", "no.", "No, the number differs")),
        *((text, None) for text in ("", "Yesterday", "Yes or No", "Yes, but a name is added", "Yes. No.", "Perhaps")),
    ],
)
def test_only_a_plain_yes_passes(text, verdict):
    assert read_verdict(reply(text)) is verdict


@given(
    st.lists(st.sampled_from(["word " * 45, "It rained all day long. ", "Alas! ", "so; ", "x "]), max_size=20),
    st.integers(1, 600),
)
def test_every_word_is_in_one_claim(parts, other):
    claims = claims_of("".join(parts), "other " * other, True)
    assert " ".join(claim.text for claim in claims).split() == "".join(parts).split()
    assert all(len(claim.text.split()) <= MAX_CLAIM for claim in claims)
    assert all(len(claim.premise.split()) == min(other, MAX_PREMISE) for claim in claims)


def test_preferences_reject_the_most_convincing_fabrication_first():
    ladder = [
        Candidate("a", "unsupported", "", 0.2),
        Candidate("b", "checker", "", 0.3),
        Candidate("c", "outranked", "", 0.9),
        Candidate("d", "outranked", "", 0.6),
        Candidate("e", "too long"),
    ]
    rest = [Candidate("best", "chosen", "", 0.5), Candidate("best", "outranked", "", 0.5), Candidate("f", "truncated")]
    for start in range(len(ladder) + 1):
        assert rejected_by(Choice(Passage("s"), [*rest, *ladder[start:][::-1]])) == [*ladder, None][start]


def test_scores_outlive_a_killed_writer(tmp_path):
    assert Scores(tmp_path, "m").of(["aa", "b", "aa"], lambda new: map(len, new)) == [2, 1, 2]
    with next(tmp_path.rglob("*.jsonl")).open("a") as file:
        file.write('{"version": 1, "sco')
    assert Scores(tmp_path, "m").of(["b", "new"], lambda new: [9] * len(new)) == [1, 9]
    assert Scores(tmp_path, "other").of(["b"], lambda new: [7]) == [7]
