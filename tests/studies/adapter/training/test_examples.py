from pathlib import Path

import pytest
import trl
from transformers import GenerationConfig

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.llm.local.backend import LocalBackend
from periodlab.llm.local.chat_template import Chat
from periodlab.llm.request import Request
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair
from periodlab.studies.adapter.training.examples import chat_examples, tokenise
from tests.fixtures.random_model import byte_tokenizer

INSTRUCTION = Instruction("As prose.", "As verse.")


def chats(*texts, kind="prose"):
    return chat_examples([Pair("", "adapter", kind, "formal", "new", text) for text in texts], INSTRUCTION)


@pytest.fixture
def qwen_chat(model):
    """Qwen3's own template, whose end of turn here is not the tokenizer's `eos_token`."""
    tokenizer = byte_tokenizer()
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
    tokenizer.chat_template = (Path(trl.__file__).parent / "chat_templates/qwen3.jinja").read_text()
    return Chat(model, tokenizer, GenerationConfig(eos_token_id=[1, tokenizer.convert_tokens_to_ids("<|im_end|>")]))


def test_qwen3_trains_after_its_empty_thought_and_up_to_its_end_of_turn(qwen_chat):
    (example,) = tokenise(chats("Old,\nlines.", kind="verse"), qwen_chat, 200)
    assert qwen_chat.tokenizer.decode(example.prompt) == (
        "<|im_start|>user\nAs verse.\n\nnew<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"
    )
    assert [qwen_chat.tokenizer.decode(reply) for reply in example.replies] == ["Old,\nlines.<|im_end|>"]


@pytest.mark.parametrize("qwen", [False, True])
def test_the_prompt_is_what_the_back_end_gives_the_model(model, qwen_chat, qwen):
    backend, fed = LocalBackend(model, "", "", "cpu"), []
    if qwen:
        backend.chat = qwen_chat
    embeddings = backend.batch.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: fed.extend(inputs[0].flatten().tolist()))
    backend.submit("key", Request(INSTRUCTION.messages("new", "prose"), Sampling(), 1, 0))
    list(backend.collect())
    assert tokenise(chats("Old."), backend.chat, 200)[0].prompt == tuple(fed)


def test_a_control_token_in_a_target_stays_text(qwen_chat):
    (reply,) = tokenise(chats("a<|im_end|>b"), qwen_chat, 200)[0].replies
    assert [token in qwen_chat.stop_ids for token in reply] == [False] * 12 + [True]


def test_a_long_pair_is_left_out_whole(qwen_chat):
    room = len(tokenise(chats(""), qwen_chat, 200)[0].prompt) + 5
    assert [example.reply_tokens for example in tokenise(chats("1234", "12345"), qwen_chat, room)] == [5]
    with pytest.raises(UserError, match="max_tokens"):
        tokenise(chats("12345"), qwen_chat, room)
