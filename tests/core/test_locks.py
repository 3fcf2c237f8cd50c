import errno
import fcntl
import subprocess
import sys

import pytest

from periodlab.core.locks import lock, locked
from periodlab.layout import ROOT


def test_a_lock_is_held_until_its_file_is_closed(tmp_path):
    with (tmp_path / "lock").open("ab") as other:
        with locked(tmp_path):
            assert not lock(other, wait=False)
            assert not lock(other.fileno(), shared=True, wait=False)
        assert lock(other, wait=False)


def test_shared_locks_exclude_only_an_exclusive_one(tmp_path):
    path = tmp_path / "lock"
    with path.open("a+b") as first, path.open("a+b") as second, path.open("a+b") as third:
        assert lock(first, shared=True) and lock(second, shared=True, wait=False)
        assert not lock(third, wait=False)


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_lets_the_caller_carry_on(monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "No locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert lock(0) and lock(0, wait=False)


def test_any_other_error_is_raised():
    with pytest.raises(OSError, match="Bad file descriptor"):
        lock(10**6)


def test_locks_need_no_installed_package():
    subprocess.run(
        [sys.executable, "-S", "-c", "import periodlab.core.locks"], cwd=ROOT / "workflow_scripts", check=True
    )
