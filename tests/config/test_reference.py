from periodlab.config.base import blocks
from periodlab.config.reference import reference_page
from periodlab.config.study import Study
from periodlab.layout import ROOT


def test_the_reference_page_is_current():
    assert (ROOT / "docs/config.md").read_text() == reference_page(), "run: python -m periodlab.config.reference"


def test_every_setting_is_described():
    fields = {(*path, name): field for path, block in blocks(Study) for name, field in block.model_fields.items()}
    assert [key for key, field in fields.items() if not field.description] == []
