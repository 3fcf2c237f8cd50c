import pytest

from periodlab.cli.checks.simulation_checks import check_lengths
from periodlab.config.load import STARTER, load_study
from periodlab.config.simulation import Writing
from periodlab.core.errors import UserError
from periodlab.layout import RESOURCES

ARM = {"prompt": "p", "genres": ["crime"], "models": ["m"], "chapters": 1}


@pytest.mark.parametrize("config", [STARTER, RESOURCES / "presets/simulation.yaml"])
def test_the_shipped_designs_pass(config):
    simulation = load_study([config]).simulation
    assert simulation.design and check_lengths(simulation) is None


@pytest.mark.parametrize(
    ("arm", "biographies", "message"),
    [
        ({"words": 199}, {}, "about 199 words, .* raise words"),
        ({"style": "basic", "max_tokens": 200}, {}, "about 153 words, .* raise max_tokens"),
        ({}, {"words": 200, "max_tokens": 50}, "every biography"),
    ],
)
def test_lengths_at_which_nothing_would_be_kept_are_refused(arm, biographies, message):
    with pytest.raises(UserError, match=message):
        check_lengths(Writing(design=[ARM | arm], biographies={"model": "m"} | biographies))
