"""YAML is read as it was typed, or refused, however the file reaches periodlab."""

import pytest
import yaml

from periodlab.config.load import load_study
from periodlab.core.errors import UserError

CONFIG = """
models: [{{name: m, backend: transformers, thinking: {thinking}, model: {model} }}]
labels: {{no: Plain, 010: Ten}}
period:
  calibration: {{period: {{groups: [a]}}, modern: {{groups: [b]}}}}
  conditions: [{{name: c}}]
  workflows:
    - {{name: w, model: m, strategy: paired, sampling: {{temperature: {temperature} }}, chapters: {chapters} }}
"""


def saved(folder, **values):
    path = folder / "config.yaml"
    path.write_text(CONFIG.format(**{"model": "m", "chapters": 2, "thinking": "false", "temperature": 1} | values))
    return path


@pytest.fixture(params=["alone", "--configfile"])
def load(request, tmp_path):
    def read(**values):
        path = saved(tmp_path, **values)
        return load_study([path], {} if request.param == "alone" else yaml.safe_load(path.read_text()))

    return read


@pytest.mark.parametrize(
    "text", ["4.10", "010", "1_000", "1:30", "0x10", "2024-08-06", "no", "On", "+1", "1.0e+3", "7"]
)
def test_text_stays_as_typed(load, text):
    study = load(model=text)
    assert (study.models[0].model, study.labels) == (text, {"no": "Plain", "010": "Ten"})


@pytest.mark.parametrize(("text", "number"), [("010", 10), ("08", 8), ("1_0", 10), ("+3", 3), ("3.0", 3)])
def test_a_number_is_decimal(load, text, number):
    assert load(chapters=text).period.workflows[0].chapters == number


def test_switches_and_fractions_keep_their_spellings(load):
    study = load(thinking="Yes", temperature=".70")
    assert (study.models[0].thinking, study.period.workflows[0].sampling.temperature) == (True, 0.7)


@pytest.mark.parametrize("text", ["yes", "true", "1:30", "0x10", "0b11", "2024-08-06", "2.5"])
def test_what_is_no_whole_number_is_refused(load, text):
    with pytest.raises(UserError, match=f"chapters` is '{text}'"):
        load(chapters=text)


def test_the_command_line_still_comes_last(tmp_path):
    path = saved(tmp_path, chapters="010")
    study = load_study([path], yaml.safe_load(path.read_text()) | {"threads": 3})
    assert (study.threads, study.period.workflows[0].chapters) == (3, 10)


@pytest.mark.parametrize(
    "values", [{"model": "4.10"}, {"model": "no"}, {"chapters": "010"}, {"chapters": "yes"}, {"chapters": "1:30"}]
)
def test_what_a_parent_workflow_has_already_changed_is_refused(tmp_path, values):
    def as_a_module(path):
        return load_study([], yaml.safe_load(path.read_text()) | {"labels": {}}, [path])

    assert as_a_module(saved(tmp_path, chapters=8, temperature=0.7)).period.workflows[0].chapters == 8
    with pytest.raises(UserError, match=next(iter(values))):
        as_a_module(saved(tmp_path, **values))


def test_the_rest_of_a_parents_config_is_its_own_affair(tmp_path):
    (parent := tmp_path / "parent.yaml").write_text("mode: 0755\nmode: 0644\n")
    assert load_study([], yaml.safe_load(saved(tmp_path).read_text()) | {"labels": {}}, [parent]).period
