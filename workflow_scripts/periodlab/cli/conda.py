"""Finds the conda that Snakemake needs, or installs one for this user."""

import os
import shutil
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.core.locks import lock
from periodlab.layout import user_home

_CONDA = ("conda=26.7.3", "python=3.12")
# The oldest that Snakemake accepts.
_OLDEST = (24, 7, 1)


def with_conda() -> dict[str, str]:
    """This process's environment, with a usable `conda` on its path."""
    if " " in str(user_home()):
        raise UserError(f"conda cannot work in {user_home()}; set PERIODLAB_HOME to a path without spaces")
    environment = os.environ | {"CONDA_CHANNEL_PRIORITY": "strict", "CONDA_NOTIFY_OUTDATED_CONDA": "false"}
    if not ((found := shutil.which("conda")) and _usable(found)):
        environment["PATH"] = f"{_own_conda() / 'condabin'}{os.pathsep}{environment['PATH']}"
    return environment


def _usable(conda: str) -> bool:
    # Asking conda itself takes half a second.
    records = (Path(conda).resolve().parents[1] / "conda-meta").glob("conda-[0-9]*.json")
    versions = [tuple(int(part) for part in record.name.split("-")[1].split(".")[:3]) for record in records]
    return all(version >= _OLDEST for version in versions)


def _own_conda() -> Path:
    prefix = user_home() / "conda"
    prefix.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as installing:
        lock(installing)
        # Written last, so an interrupted install is done again.
        if not (settings := prefix / ".condarc").exists():
            print(f"Installing conda in {prefix}", flush=True)
            _install(prefix)
            settings.write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    return prefix


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], _CONDA, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's exceptions share no base class.
        raise UserError(f"conda could not be installed ({error}); check the network, or install Miniforge") from error
