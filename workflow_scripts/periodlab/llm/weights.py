"""Which weights a name stands for: a hub commit that is pinned once, or a folder's content."""

import os
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.models import WeightsModel
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.locks import read_note, write_note
from periodlab.core.sources import content_hash
from periodlab.layout import locate

# What inference reads. Notes, logs and other formats may change without changing the model.
MODEL_FILES = ["*.safetensors", "*.json", "*.jinja", "*.model", "*.tiktoken", "merges.txt", "vocab.txt"]
ADAPTER_FILES = ["adapter_config.json", "adapter_model.safetensors"]
# Some makers keep a second copy of the weights in their own layout, or in a subfolder that is no module's.
_COPIES = ["consolidated*", "[!0-9]*/*", "?[!_]*/*"]
# The pooling and further layers of a sentence-transformers model.
MODULE_FILES = "[0-9]*_*/*"
ELSEWHERE = "run it with `backend: vllm` or `backend: server`"


class Unpinned(Exception):
    """The weights have never been used with this store, so it holds nothing of theirs."""


@dataclass(frozen=True)
class Weights:
    """One version of a model or an adapter: a hub id with its commit, or a folder with a digest of its content."""

    # Empty for no adapter.
    source: str = ""
    commit: str = ""
    content: str = ""

    @property
    def revision(self) -> str:
        return self.commit or self.content


def find_weights(
    model: WeightsModel,
    store: Path,
    resolve: bool = True,
    download: bool = False,
    check: Callable[[Path], None] | None = None,
) -> tuple[Weights, Weights]:
    """The model's weights and its adapter's.

    `download` fetches those that this call pins. Before that, `check` is shown the model's config.json, and may raise.
    """

    def find(name: str, revision: str | None, marker: str, files: list[str]) -> Weights:
        folder = locate(Path(name))
        if folder.is_dir():
            return Weights(str(folder), content=_folder_digest(folder, files, store))
        pin = pin_file(name, revision, store)
        if note := read_note(pin):
            return Weights(name, note["commit"])
        if revision and re.fullmatch("[0-9a-f]{40}", revision) and not download:
            return Weights(name, revision)
        if not resolve:
            raise Unpinned(name)
        with _hub_errors(name):
            from huggingface_hub import hf_hub_download

            # The cache files each download under its commit, and answers by itself where there is no network.
            config = Path(hf_hub_download(name, marker, revision=revision))
        commit = config.parent.name
        if check and files is MODEL_FILES:
            check(config)
        # Before the pin, so that an interrupted download is taken up again.
        if download:
            local_folder(Weights(name, commit), files)
        _pin_once(pin, {"model": name, "revision": revision or "main", "commit": commit})
        return find(name, revision, marker, files)

    base = find(model.model, model.revision, "config.json", MODEL_FILES)
    return base, find(model.adapter, None, ADAPTER_FILES[0], ADAPTER_FILES) if model.adapter else Weights()


def pin_file(name: str, revision: str | None, store: Path) -> Path:
    return store / "pins" / f"{digest([name, revision or 'main'])[:16]}.json"


def local_folder(weights: Weights, files: list[str]) -> Path:
    """Where the files are on this computer, after downloading any that are missing."""
    if not weights.commit:
        return Path(weights.source).absolute()
    with _hub_errors(weights.source):
        from huggingface_hub import snapshot_download

        return Path(
            snapshot_download(weights.source, revision=weights.commit, allow_patterns=files, ignore_patterns=_COPIES)
        )


def name_as_run(name: str, precision: str, lacks_bf16: bool) -> str:
    """What a stored answer calls its model. The key holds the precision that was asked for, and this what was used."""
    return f"{name} (in fp16)" if lacks_bf16 and precision in ("bf16", "nf4") else name


def own_files(*names: str | None) -> list[Path]:
    """The files of those models and adapters that are local folders, so that new weights are noticed."""
    folders = [locate(Path(name)) for name in names if name]
    files = (file for folder in folders for pattern in ("[!.]*", MODULE_FILES) for file in sorted(folder.glob(pattern)))
    return [file for file in files if file.is_file()]


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        yield
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's, and the disk's.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub ({cause}); "
            "check the name, the revision and the network, and set HF_TOKEN for a gated model"
        ) from error


def _pin_once(pin: Path, note: dict[str, str]) -> None:
    """Of jobs that race, the first wins: making a link is atomic, on NFS too, and never overwrites."""
    draft = pin.with_name(f".{uuid.uuid4().hex}")
    write_note(draft, note)
    # Where the file system has no links, a rename serves.
    with suppress(OSError):
        os.link(draft, pin)
    if pin.exists():
        draft.unlink()
    else:
        draft.replace(pin)


def _folder_digest(folder: Path, patterns: list[str], store: Path) -> str:
    files = {path for pattern in patterns for path in folder.glob(pattern) if not path.name.startswith(".")}
    if not any(path.suffix == ".safetensors" for path in files):
        raise UserError(f"{folder} holds no weights in safetensors form; give the folder that save_pretrained wrote")
    return "sha256:" + digest({path.name: content_hash(path, store) for path in files})
