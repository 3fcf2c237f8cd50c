from pathlib import Path

import pytest
import trl
from transformers import GenerationConfig

from periodlab.config.models import TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.local.chat_template import Chat
from periodlab.llm.request import Message
from tests.fixtures.random_model import byte_tokenizer

HELLO = [Message("user", "Hi")]


def make_chat(template=None, thinking=False, special=False):
    tokenizer = byte_tokenizer()
    tokenizer.add_tokens(["<think>", "</think>"], special_tokens=special)
    tokenizer.chat_template = template or tokenizer.chat_template
    model = TransformersModel(name="m", model="m", backend="transformers", thinking=thinking)
    return Chat(model, tokenizer, GenerationConfig())


def shown(chat):
    return chat.tokenizer.decode(chat.prompt(HELLO))


def test_bos_is_written_once():
    assert shown(make_chat()) == "<s>user:Hi</s>assistant:"


def test_the_template_is_told_whether_to_think_and_never_the_day():
    template = "{{ enable_thinking }} {{ strftime_now('%d %b %Y') }}"
    assert shown(make_chat(template)) == "False 26 Jul 2024"
    assert shown(make_chat(template, thinking=True)) == "True 26 Jul 2024"


def test_a_templates_complaint_is_passed_on():
    with pytest.raises(UserError, match="no such role"):
        shown(make_chat("{{ raise_exception('no such role') }}"))


def shipped(name):
    return (Path(trl.__file__).parent / f"chat_templates/{name}.jinja").read_text()


def test_a_system_message_joins_the_first_turn_only_if_it_is_refused():
    messages, gemma, plain = [Message("system", "Be brief."), *HELLO], make_chat(shipped("gemma")), make_chat()
    assert gemma.prompt(messages) == gemma.prompt([Message("user", "Be brief.\n\nHi")])
    assert "system:Be brief." in plain.tokenizer.decode(plain.prompt(messages))


@pytest.mark.parametrize("name", ["qwen3_thinking_2507", "deepseek_r1_distill", "olmo3_think"])
def test_a_model_that_always_thinks_must_be_given_room(name):
    with pytest.raises(UserError, match="`thinking: true`"):
        make_chat(shipped(name))
    assert shown(make_chat(shipped(name), thinking=True)).rstrip().endswith("<think>")


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize(
    ("prompt", "generated", "reply"),
    [
        ("assistant:", "<think>A plan.</think>\n\nIt rained .</s>", "It rained ."),
        ("assistant:", "<think>A plan that never", ""),
        ("assistant:<think>\n", "A plan.</think>It rained.", "It rained."),
        ("assistant:<think>\n", "A plan that never", ""),
        ("assistant:<think>\n\n</think>\n\n", "It rained.", "It rained."),
    ],
)
def test_thinking_never_reaches_the_reply(prompt, generated, reply, special):
    chat = make_chat(special=special)
    assert chat.reply(*(chat.tokenizer.encode(text) for text in (prompt, generated))) == reply
