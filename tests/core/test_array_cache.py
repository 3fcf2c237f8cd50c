import numpy as np
import pytest

from periodlab.core.array_cache import load_arrays, save_arrays


@pytest.mark.parametrize("compress", [False, True])
def test_an_entry_reads_back_and_a_damaged_one_is_missing(tmp_path, compress):
    entry, values = tmp_path / "new/entry.npz", np.arange(500)
    assert load_arrays(entry) == {}
    save_arrays(entry, {"values": values, "note": "text"}, compress)
    assert load_arrays(entry)["values"].tolist() == values.tolist() and load_arrays(entry)["note"] == "text"
    whole = entry.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:70] + bytes(200) + whole[270:]):
        entry.write_bytes(damaged)
        assert load_arrays(entry) == {}
