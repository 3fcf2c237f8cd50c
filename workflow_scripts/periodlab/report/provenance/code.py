"""Which periodlab made a result."""

import subprocess
import tomllib
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions

from periodlab.core.files import digest, file_digest
from periodlab.layout import PACKAGE, RESOURCES, ROOT


@cache
def code_digest() -> str:
    """A hash of the package, rules, envs and report templates: the same for a checkout and for a wheel of it."""
    sources = [(PACKAGE, "**/*.py"), (ROOT, "Snakefile"), (ROOT, "rules/**/*.smk"), (ROOT, "envs/*.yaml")]
    sources += [(RESOURCES, "report/**/*.*")]
    files = {path.relative_to(base).as_posix(): path for base, pattern in sources for path in base.glob(pattern)}
    return digest({name: file_digest(path) for name, path in files.items()})[:16]


def release() -> str:
    """The version number, or "" for a bare copy of the code."""
    if (project := ROOT / "pyproject.toml").exists():
        return str(tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"])
    # A job's env holds none of the host's packages, so the wheel's record is sought beside this one.
    return next((found.version for found in distributions(name=PACKAGE.name, path=[str(PACKAGE.parent)])), "")


def commit() -> str:
    """The checkout's commit, or "". No rule takes it as a param, so a commit that changes no code reruns nothing."""
    git = ["git", "--no-optional-locks", "-C", str(ROOT)]
    with suppress(OSError, subprocess.CalledProcessError):
        if (ROOT / ".git").exists():
            head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
            changes = subprocess.check_output([*git, "status", "--porcelain", "--untracked-files=no"])
            return head + (", with uncommitted changes" if changes else "")
    return ""
