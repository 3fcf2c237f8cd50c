import re
import unicodedata
from collections import Counter, defaultdict

import pytest

from periodlab.config.generation import Assignment, Condition
from periodlab.core.errors import UserError
from periodlab.studies.period.generate.briefs import briefs
from periodlab.studies.period.generate.check import check_assignment
from periodlab.studies.period.generate.strategies import drafts
from tests.studies.period.generate.scripted import CONDITIONS, LOCAL, all_requests, assign, converse, in_turn, prose

STRATEGIES = ["chapters", "paired", "chunked"]
PREMISES = ["A widow’s café fails.", "A clerk finds £5 — and keeps it.", "Two friends “borrow” a boat."]


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=STRATEGIES)
def asked(request, save):
    def requests(premises=PREMISES, **settings):
        settings = {"strategy": request.param, "chapters": 2, "parts": 1, "premise_count": None} | settings
        return set(all_requests(assign(premises=save("\n".join(premises)), **settings)))

    return requests


def test_names_order_and_shards_change_no_request(asked):
    renamed = [condition | {"name": f"x{index}"} for index, condition in enumerate(reversed(CONDITIONS))]
    assert asked(PREMISES[::-1], conditions=renamed, name="other", shards=3) == asked()


def test_adding_a_premise_condition_or_replicate_asks_only_for_its_novels(asked):
    before = asked()
    for after, share in [
        (asked(["A new idea.", *PREMISES]), 4 / 3),
        (asked(conditions=[{"name": "bare"}, *CONDITIONS]), 3 / 2),
        (asked(replicates=2), 2),
    ]:
        assert before < after and len(after) == len(before) * share


def test_changing_one_condition_leaves_the_other(asked, save):
    for change in [{"prompts": [save("Write grandly.")]}, {"sampling": {"repetition_penalty": 1}}]:
        assert asked(conditions=[CONDITIONS[0] | change, CONDITIONS[1]]) & asked() == asked(conditions=CONDITIONS[1:])


def test_another_seed_gives_other_requests(asked):
    assert not asked(seed=1) & asked()


@pytest.mark.parametrize(("strategy", "controls"), [("paired", 24), ("chapters", 8), ("chunked", 8)])
def test_wordings_and_replicates_never_collapse(strategy, controls, save):
    worded = {"name": "period", "prompts": [save(f"Write {way}.") for way in ("grandly", "gravely", "slowly")]}
    assignment = assign([worded, CONDITIONS[1]], strategy=strategy, premise_count=4, replicates=2)
    novels = briefs(assignment)
    assert Counter(brief.labels.condition for brief in novels) == {"period": 24, "control": controls}
    assert len({brief.labels.id for brief in novels}) == len(novels)
    assert len(set(requests := all_requests(assignment))) == len(requests)
    assert all(bool(brief.labels.pair) == (strategy == "paired") for brief in novels)


def test_a_pair_shares_its_seed_and_shard_and_order_is_balanced(save):
    worded = {"name": "period", "prompts": [save("Write grandly."), save("Write gravely.")]}
    assignment = assign([worded, CONDITIONS[1]], premise_count=20, shards=3)
    pairs = defaultdict(list)
    for shard in range(3):
        for brief in briefs(assignment, shard):
            pairs[brief.labels.pair].append((shard, brief))
    assert len(pairs) == 40
    for (shard, first), (same_shard, second) in pairs.values():
        assert (shard, first.seed, first.premise) == (same_shard, second.seed, second.premise)
        assert {first.labels.condition, second.labels.condition} == {"period", "control"}
    assert len({pair[0][1].seed for pair in pairs.values()}) == 40
    assert Counter(pair[0][1].labels.condition for pair in pairs.values()) == {"period": 20, "control": 20}


def test_a_premise_has_one_id_in_every_workflow():
    ids = [
        {b.premise: b.labels.premise for b in briefs(assign(strategy=s, name=s, premise_count=20))} for s in STRATEGIES
    ]
    assert ids[0] == ids[1] == ids[2] and len(set(ids[0].values())) == 20


def test_a_condition_overrides_only_the_sampling_that_it_names():
    arm = CONDITIONS[0] | {"sampling": {"repetition_penalty": 1}}
    (brief,) = briefs(assign([arm], sampling={"temperature": 0.7, "repetition_penalty": 1.05}))
    assert (brief.sampling.temperature, brief.sampling.repetition_penalty) == (0.7, 1)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: ("\n" + text.replace("\n", " \t\n\n").replace(" a ", "\xa0a  ") + "\n\n").encode(),
    ],
)
def test_the_way_a_file_is_saved_changes_no_request(saved, save):
    def requests(encode):
        condition = {"name": "c", "prompts": [save(encode("Write “grandly”.\nDon’t name a café."))]}
        return all_requests(assign([condition], premises=save(encode("\n".join(PREMISES))), premise_count=None))

    assert requests(saved) == requests(str.encode)


def test_numbers_and_comments_are_no_part_of_a_premise(save):
    numbered = "# Mine\n" + "\n".join(f"{number}. {premise}" for number, premise in enumerate(PREMISES, 1))
    assert [brief.premise for brief in briefs(assign(CONDITIONS[:1], premises=save(numbered), premise_count=3))] == (
        PREMISES
    )


def test_premises_instructions_and_replies_are_never_templates(save):
    text = "A sum {{ 6 * 7 }} {% if %} goes wrong."
    assignment = assign([{"name": "c", "prompts": [save(text)]}], strategy="chunked", premises=save(text))
    check_assignment(assignment, 1)
    system, asked = converse(drafts(assignment)[0], in_turn(f"{prose(30, 1)} {text}", text)).requests[2].messages
    assert (system.content.count(text), asked.content.count(text)) == (3, 1)


def test_files_lists_all_that_is_read(save):
    template = save("{{ style }} Chapter {{ chapter }}, {{ words }} words.")
    files = assign(templates={"passage": template}).files()
    assert len(files) == 8 and template in files and all(file.is_file() for file in files)


@pytest.mark.parametrize(
    ("premises", "message"),
    [
        ("\n# None yet\n", "has no premises"),
        ("A dog runs.\nA cat sits.\n3. A dog  runs.", "repeats the premise 'A dog runs.'"),
        ("A dog runs away and\nnever comes back.", "put each premise on one line"),
        ("A dog runs.", "has only 1 premises"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00!\x00\xdf\xa4\xd2lZ\x01\x00", "not plain text"),
    ],
)
def test_bad_premises_are_named(premises, message, save):
    with pytest.raises(UserError, match=re.escape(message)):
        check_assignment(assign(premises=save(premises), premise_count=2), 1)


@pytest.mark.parametrize(
    ("name", "template", "message"),
    [
        ("passage", "{{ style }} {% if false %}{{ chaptre }}{% endif %}", "no placeholder named chaptre"),
        ("passage", "{{ style }}\n{% if %}", "line 2"),
        ("passage", "{{ style }} {{ words.many }}", "correct the template"),
        ("passage", "{% if chapter != 2 %}{{ style }}{% endif %} Write.", "the style would not reach"),
        ("continuation", "Go on.", "the style would not reach"),
        ("system", "Write {premise}.", "the premise would not reach"),
        ("system", "{{ premise }}", "needs the story so far"),
    ],
)
def test_bad_templates_are_named(name, template, message, save):
    with pytest.raises(UserError, match=message):
        check_assignment(assign(strategy="chunked", templates={name: save(template)}), 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"words_per_chapter": 3200}, "context_tokens: 8192"),
        ({"conditions": [CONDITIONS[0], CONDITIONS[0] | {"name": "twin"}]}, "same instruction and sampling"),
        ({"replicates": 2, "sampling": {"temperature": 0}}, "likeliest token"),
        ({"model": LOCAL | {"backend": "openai_batch"}, "sampling": {"top_k": 20}}, "condition period: .* top_k"),
    ],
)
def test_settings_that_would_waste_a_run_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        check_assignment(assign(**settings), 1)


def test_an_empty_prompt_is_refused(save):
    with pytest.raises(UserError, match="is empty"):
        check_assignment(assign([{"name": "c", "prompts": [save(" \n")]}]), 1)


def test_names_are_resolved_or_refused():
    known = assign()
    conditions = [*known.conditions, Condition(name="bare")]

    def resolve(**change):
        return Assignment.resolve(known.workflow.model_copy(update=change), conditions, [known.model])

    assert resolve().conditions == conditions
    assert resolve(conditions=["control", "period"]).conditions == known.conditions
    with pytest.raises(ValueError, match="no condition is named contrl; use period, control, bare"):
        resolve(conditions=["contrl"])
    with pytest.raises(ValueError, match="no model is named n"):
        resolve(model="n")


def test_lengths_at_which_nothing_would_be_kept_are_refused():
    check_assignment(assign(), 300)
    with pytest.raises(UserError, match=r"novels of 300 words, .* features\.sample\.min_words"):
        check_assignment(assign(), 301)
    with pytest.raises(UserError, match="raise tokens_per_word"):
        check_assignment(assign(tokens_per_word=1, min_length=0.9, continuations=0), 1)
