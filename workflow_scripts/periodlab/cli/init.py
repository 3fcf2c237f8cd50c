"""`periodlab init`: starts a study from the template."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.layout import INSTALLED, RESOURCES, ROOT

_TEMPLATE = RESOURCES / "template"
_SHARED = {
    "prompts/control.txt": RESOURCES / "prompts/conditions/zero_style.txt",
    "prompts/premises.txt": RESOURCES / "premises.txt",
}


def init(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("periodlab init", description="Start a study. No existing file is changed.")
    parser.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args(arguments).folder.expanduser()
    files = {path.relative_to(_TEMPLATE).as_posix(): path for path in _TEMPLATE.rglob("*") if path.is_file()}
    for name, source in sorted((files | _SHARED).items()):
        print(f"{'Wrote' if _copy_if_absent(source, folder / name) else 'Kept your'} {folder / name}")
    command = "periodlab" if INSTALLED else shlex.quote(str(ROOT / "run"))
    print(f"\nEdit config.yaml and the prompts, or try them as they are:\n  cd {shlex.quote(str(folder))} && {command}")


def _copy_if_absent(source: Path, target: Path) -> bool:
    try:
        if target.exists():
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as stream:
            stream.write(source.read_bytes())
    except OSError as error:
        raise UserError(f"{target} cannot be written ({error.strerror}); choose another folder") from error
    return True
