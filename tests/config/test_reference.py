import re

from periodlab.config.base import blocks
from periodlab.config.reference import ESSENTIAL, reference_page
from periodlab.config.study import Study
from periodlab.layout import ROOT


def sections():
    parts = re.split(r"^## (.*)$", reference_page(), flags=re.MULTILINE)
    return {
        title.strip("`").replace("Top level", ""): text for title, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def test_the_reference_page_is_current():
    assert (ROOT / "docs/config.md").read_text() == reference_page(), "run: python -m periodlab.config.reference"


def test_every_setting_is_described():
    fields = {(*path, name): field for path, block in blocks(Study) for name, field in block.model_fields.items()}
    assert [key for key, field in fields.items() if not field.description] == []


def test_every_setting_has_an_entry_or_a_heading():
    page, first_places = sections(), {}
    for path, block in blocks(Study):
        first_places.setdefault(block, path)
    for block, path in first_places.items():
        heads = " ".join(re.findall(r"^- (.*?)(?: \(|: )", page[".".join(path)], flags=re.MULTILINE))
        missing = [
            name for name in block.model_fields if f"`{name}`" not in heads and ".".join((*path, name)) not in page
        ]
        assert missing == [], path


def test_the_settings_that_matter_are_starred_where_they_stand():
    starred = {f"{place}.{name}" for place, text in sections().items() for name in re.findall(r"★ \*\*`(\w+)`", text)}
    assert starred == set(ESSENTIAL)
    assert len(starred) == 12


def test_back_ends_keep_their_own_defaults():
    groups = dict(re.findall(r"^With (.*):\n\n((?:- .*\n)+)", sections()["models"], flags=re.MULTILINE))
    assert "`concurrency` (`128`)" in groups["`vllm`"]
    assert "`concurrency` (`8`)" in groups["`server`"]
    assert "`base_url`" in groups["`server` or `openai_batch`"]
