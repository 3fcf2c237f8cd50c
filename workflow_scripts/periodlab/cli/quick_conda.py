"""A front to conda that spares Snakemake its start-up: over 2 s in each run, and half a second in each job.

Snakemake asks conda the same two questions at every run, and activates an env for every job with the `activate`
under the prefix that conda reports. Everything else, such as building an env, goes to conda itself.
"""

import json
import shlex
import subprocess
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.core.files import atomic, digest, write_text
from periodlab.layout import user_home

_CONDA = """\
#!/bin/sh
export CONDA_CHANNEL_PRIORITY=strict CONDA_NOTIFY_OUTDATED_CONDA=false
case "$*" in
"info --json") printf '%s\\n' {info} ;;
"config --get channel_priority --json") echo '{{"get": {{"channel_priority": "strict"}}}}' ;;
*) exec {conda} "$@" ;;
esac
"""
_ACTIVATE = """\
export CONDA_PREFIX="$1" PATH="$1/bin:$PATH"
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    if [ -e "$script" ]; then . "$script"; fi
done
"""


def quick_conda(conda: Path) -> Path:
    """The folder to put on the path, ahead of `conda`."""
    fronts = user_home() / "quick-conda"
    if conda.is_relative_to(fronts):
        return conda.parent
    prefix = fronts / digest([str(conda), _CONDA, _ACTIVATE])[:12]
    if not (command := prefix / "condabin/conda").exists():
        asked = subprocess.run([conda, "info", "--json"], capture_output=True, text=True)
        if asked.returncode:
            raise UserError(f"`{conda} info` fails; repair that conda, or take it off your PATH")
        info = json.dumps({"conda_prefix": str(prefix), "platform": json.loads(asked.stdout)["platform"]})
        write_text(prefix / "bin/activate", _ACTIVATE)
        with atomic(command) as scratch:
            scratch.write_text(_CONDA.format(info=shlex.quote(info), conda=shlex.quote(str(conda))))
            scratch.chmod(0o755)
    return command.parent
