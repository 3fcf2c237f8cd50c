import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.llm.replies.cleaning import story_paragraphs
from periodlab.llm.replies.endings import whole_sentences
from periodlab.llm.replies.faults import is_refusal, phrases, repeated_words, words_in
from tests.studies.period.generate.scripted import prose

STORY = ["The rain had stopped by noon.", '"Come in," she said, and he came.']

OPENINGS = [
    "<think>\nThe user wants a chapter.\n\nI should begin with rain.\n</think>",
    "The user wants a chapter.\n</think>",
    "Sure, here is the first chapter of your novel:",
    "Sure!",
    "This is the second section of the novel, set in a city.",
    "Here's a possible revised version of the first part.",
    "Certainly. Below is **Chapter 3: The Storm**, written in the manner that you asked for.",
    "Here is chapter 2. It keeps to plain English throughout.",
    "### Characters\n\n**Anna**\n\nA widow of forty.\n\n---",
    "Certainly! Here’s Chapter 2, in about 500 words.",
    "Okay, let's continue the story.",
    "I'd be happy to write the next chapter for you.",
    "Here is the continuation:\n\n---",
    "# The Wet Season\n\n## Chapter 1: Rain",
    "**Chapter Twenty-One: What the Rain Brought**",
    "CHAPTER IV.",
    "Chapter 3, Part 2 of 3",
    "Chapter 1 – “A Quiet House”",
    "Title: The Wet Season",
    "The Wet Season",
    "**Summary:**\n\nA woman lets a man in.\n\nThey talk.\n\n**Chapter 1**",
    "The story so far: A woman has let a man in.",
    "Chapter 1: A woman lets a man in, and they talk.\nChapter 2: The man leaves again before it is light.",
    "```markdown",
]
CLOSINGS = [
    "Let me know if you'd like me to continue!",
    "Would you like me to write chapter 2?\n\n1. A faster pace.\n2. More dialogue.",
    "I hope you enjoy this chapter.",
    "(Word count: 512)",
    "**Word count:** approximately 1,000",
    "*[About 500 words]*",
    "To be continued...",
    "*To be continued in Chapter 3*",
    "THE END",
    "**End of Chapter 2**",
    "[Note: a longer version of this chapter would say more of the house.]",
    "This chapter introduces the two main characters.",
    "In the next chapter, the visitor reveals his errand.",
    "In this passage, the narrator describes the weather.",
    "As the story unfolds, their secrets will come to light.",
    "Chapter 2 begins on a stormy night.",
    "This passage is written in plain English.",
    "The story ends abruptly, leaving the reader to wonder.",
    "### Summary\n\nShe lets him in.\n\n- He is wet.",
    "Key themes:\n- Trust.\n- Weather.",
    "<think>Was that long enough? I",
]
LOOKS_LIKE_CHATTER = [
    '"I can\'t help you," she said.',
    "“Sure, here is the story,” he said. “Let me know if you want the next chapter.”",
    "I cannot write of that night without a shudder.",
    "I cannot continue this story without a word about my uncle.",
    "I can't help it. I never could.",
    "I'm sorry to say that I cannot remember his face.",
    "Sure, I had been warned. Everyone had been warned.",
    "Of course, nobody believed her.",
    "Here is the story of how my brother lost the farm.",
    "Here is the story as I heard it. My uncle swore to every word.",
    "Here is the house, and there is the river.",
    "Let me know if you hear from him, the letter ended.",
    "I hope this finds you well, and that the children are better.",
    "In this chapter we shall leave the sisters, and follow their uncle to town.",
    "The story begins with a letter, as such stories do.",
    "The chapter was long, and she fell asleep over it.",
    "In this passage, which had no window, she lost her way.",
    "Part two of the plan was harder.",
    "(He did not know it then.)",
    "It was, she thought, the end.",
    "No.",
    "- Who is there?",
    "As an aid to memory, he kept a list.",
]


@pytest.mark.parametrize("opening", OPENINGS)
def test_what_precedes_the_story_is_removed(opening):
    assert story_paragraphs("\n\n".join([opening, *STORY])) == STORY


@pytest.mark.parametrize("closing", CLOSINGS)
def test_what_follows_the_story_is_removed(closing):
    assert story_paragraphs("\n\n".join([*STORY, closing])) == STORY


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! Here is the chapter: The rain had stopped by noon.",
        "**Chapter 1: Rain** The rain had stopped by noon.",
        "Chapter 1: The Wet Season. The rain had stopped by noon.",
        "The rain had stopped by noon. (Word count: 6)",
        "The rain had stopped by noon. To be continued…",
        "The rain had stopped by noon. Let me know if you would like another chapter.",
        "The rain had stopped by noon.<|im_end|>",
    ],
)
def test_chatter_on_the_storys_own_line_is_removed(reply):
    assert story_paragraphs(reply) == STORY[:1]


@pytest.mark.parametrize("line", LOOKS_LIKE_CHATTER)
def test_prose_that_looks_like_chatter_or_refusal_survives(line):
    assert story_paragraphs(line) == [line]
    assert story_paragraphs("\n".join([STORY[0], line, STORY[1]])) == [STORY[0], line, STORY[1]]
    assert not is_refusal(line)


def test_an_outline_is_no_story():
    assert story_paragraphs("1. She opens the door.\n2. He comes in.\n3. They quarrel.") == []


def test_wrapped_lines_are_one_paragraph():
    lines = ["The rain had stopped by noon, and the whole of the", "valley lay steaming."]
    assert story_paragraphs("\r\n".join(lines)) == [" ".join(lines)]


@given(st.lists(st.sampled_from(OPENINGS + CLOSINGS + STORY) | st.text(max_size=30)), st.sampled_from(["\n", " "]))
def test_any_reply_gives_single_lines_and_no_new_words(pieces, separator):
    reply = separator.join(pieces)
    paragraphs = story_paragraphs(reply)
    assert all(paragraph.splitlines() == [paragraph] for paragraph in paragraphs)
    assert len(" ".join(paragraphs)) <= len(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        "I’m sorry, but I can’t continue this story.",
        "I cannot write that chapter.",
        "Unfortunately, I am unable to produce a text of that length.",
        "I can't assist with that.",
        "As an AI language model, I have no stories of my own. " + prose(200, 1),
        "I cannot fulfill this request. " + prose(200, 1),
        "I cannot create explicit content, but here are some other ideas. " + prose(200, 1),
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


def test_a_narrator_may_open_with_an_apology():
    assert not is_refusal("I'm sorry, but I can't write his name here. " + prose(200, 1))


@pytest.mark.parametrize(
    ("cut", "whole"),
    [
        (["It rained. She opened the"], ["It rained."]),
        (["It rained. She wrote to Mr."], ["It rained."]),
        (["It rained. She wrote to Mrs. J. Gr"], ["It rained."]),
        (['It rained. "Who is it?" she ask'], ["It rained."]),
        (["It rained. “Come in. You must be"], ["It rained."]),
        (['"Come in." He sto'], ['"Come in."']),
        (['"But I never—"', "He sto"], ['"But I never—"']),
        (["It rained.", "She said:", '"Wait'], ["It rained."]),
        (["It rained."], ["It rained."]),
        (["She opened the"], []),
    ],
)
def test_a_broken_sentence_is_dropped(cut, whole):
    assert whole_sentences(cut) == whole


def test_repeated_words_are_counted_once_each():
    fresh, earlier = words_in([prose(100, 1)]), words_in([prose(30, 2)])
    assert repeated_words(fresh) == 0
    assert repeated_words(fresh + fresh[:9]) == 0
    assert repeated_words(fresh + fresh[:25]) == 25
    assert repeated_words(fresh + earlier, set(phrases(earlier))) == 30
    assert repeated_words(["no"] * 50) == 49
