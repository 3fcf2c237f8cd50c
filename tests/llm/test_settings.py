import pytest
from pydantic import ValidationError

from periodlab.config.models import Budget, Sampling
from periodlab.core.errors import UserError
from periodlab.llm.budget import Usage, check_budget, upper_bound
from tests.llm.novels import MODEL, ask, model


def served(dialect="vllm", base_url="http://localhost:8000", **settings):
    return model(backend="server", dialect=dialect, base_url=base_url, **settings)


@pytest.mark.parametrize(
    ("settings", "paid", "variable"),
    [
        (served("openai", None), True, "OPENAI_API_KEY"),
        (served("deepseek", None), True, "DEEPSEEK_API_KEY"),
        (model(backend="openai_batch"), True, "OPENAI_API_KEY"),
        (served("openai", "HTTPS://API.OpenAI.com/v1/"), True, "OPENAI_API_KEY"),
        (served("openai", "http://api.openai.com/v1"), True, None),
        (served("openai", "https://api.openai.com.other.invalid/v1"), True, None),
        (served(base_url="http://[::1]:8000"), False, None),
        (served(base_url="http://node7:8000"), True, None),
        (served(base_url="http://node7:8000", billed=False), False, None),
        (served(billed=True, api_key_env="PROXY_KEY"), True, "PROXY_KEY"),
    ],
)
def test_who_is_paid_and_who_gets_a_key(settings, paid, variable):
    assert (settings.remote, settings.paid, settings.key_variable) == (True, paid, variable)
    assert MODEL.validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1 "])
def test_an_address_as_people_paste_it(tail):
    assert served(base_url=f"http://localhost:8080{tail}").url == "http://localhost:8080/v1"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_url": None}, "needs a base_url"),
        ({"base_url": "localhost:8080"}, "whole address"),
        ({"base_url": "http://me:word@localhost"}, "address alone"),
        ({"api_key_env": "sk-abc"}, "never the key itself"),
        ({"api_key": "sk-abc"}, "never the key itself"),
        ({"effort": "low"}, "`effort` is for"),
        ({"dialect": "openai", "thinking": True}, "set `effort`"),
    ],
)
def test_mistakes_in_a_model_name_their_fix(settings, message):
    with pytest.raises(ValidationError, match=message) as error:
        served(**settings)
    # Only a single field's value is shown to the user.
    assert isinstance(error.value.errors()[0]["input"], dict) or message == "whole address"


@pytest.mark.parametrize(
    ("settings", "sampling"),
    [
        (served("openai"), {"top_k": 20}),
        (served("openai"), {"temperature": 2.5}),
        (served("openai", effort="medium"), {"top_p": 0.8}),
        (model(backend="openai_batch"), {"repetition_penalty": 1.05}),
        (served("deepseek"), {"top_k": 20}),
        (served("deepseek", thinking=True), {"temperature": 0.7}),
        (served("ollama"), {"repetition_penalty": 1.05}),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, sampling):
    with pytest.raises(UserError, match=next(iter(sampling))):
        settings.check(Sampling(**sampling))
    settings.check(Sampling(repetition_penalty=1))


def test_the_default_budget_buys_nothing_and_stops_nothing_free():
    check_budget(Budget(), [(served(), Usage(9, 10**9, 10**9)), (served(billed=True), Usage(0, 0, 0))])
    with pytest.raises(UserError, match=r"budget\.max_tokens to 2 "):
        check_budget(Budget(), [(served(billed=True), Usage(1, 1, 1))])


def test_caps_hold_for_all_purchases_together():
    purchases = [(served(billed=True, input_price=1, output_price=4), Usage(1, 1_000_000, 500_000))] * 2
    check_budget(Budget(max_tokens=3_000_000), purchases)
    check_budget(Budget(max_cost=6), purchases)
    for budget in (Budget(max_tokens=2_999_999, max_cost=6), Budget(max_tokens=3_000_000, max_cost=5.99)):
        with pytest.raises(UserError, match="the budget allows"):
            check_budget(budget, purchases)
    with pytest.raises(UserError, match="input_price"):
        check_budget(Budget(max_cost=100), [(served(billed=True), Usage(1, 1, 1))])


def test_the_prompt_bound_counts_bytes():
    assert upper_bound(ask("é𝔄")).prompt_tokens - upper_bound(ask("")).prompt_tokens == 6


@pytest.mark.parametrize("name", ["gpt-5", "gpt-5-mini", "gpt-5.5", "gpt-6-sol", "o4-mini", "openai/gpt-oss-120b"])
def test_a_reasoning_model_is_known_by_its_name_unless_its_effort_is_set(name):
    assert served("openai", model=name).reasons_by_default
    assert not served("openai", model=name, effort="none").reasons_by_default
    assert not served("vllm", model=name).reasons_by_default


@pytest.mark.parametrize("name", ["gpt-4.1", "gpt-4o", "gpt-3.5-turbo", "gpt-5.2", "gpt-5-chat-latest", "olmo2"])
def test_other_models_are_not_taken_to_reason(name):
    assert not served("openai", model=name).reasons_by_default
