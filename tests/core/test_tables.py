import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from periodlab.core.tables import escape, read_table, unescape, write_table


@given(st.text("'=+-@\t\r a1"))
def test_no_cell_is_a_formula_and_each_comes_back(text):
    assert not escape(text).startswith(("=", "+", "-", "@", "\t", "\r"))
    assert unescape(escape(text)) == text


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"title": ["=SUM(A1)", "NA", "1984", 'a "b",\rc\nd'], "position": [-0.25, None, 1e-9, 0.1]})
    write_table(tmp_path / "table.csv", table)
    assert "'=SUM(A1),-0.25" in (tmp_path / "table.csv").read_text()
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table)
