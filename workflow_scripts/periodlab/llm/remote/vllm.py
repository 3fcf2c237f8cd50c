"""The back end that starts a vLLM server for the length of a job."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import httpx2

from periodlab.config.models import ServerModel, VllmModel
from periodlab.core.errors import UserError
from periodlab.core.gpus import gpus_lack_bf16, obstacle
from periodlab.llm.local.loading import load_chat
from periodlab.llm.remote import keeper
from periodlab.llm.remote.server import ServerBackend
from periodlab.llm.request import Completion, Request
from periodlab.llm.weights import ADAPTER_FILES, MODEL_FILES, Weights, local_folder, name_as_run

# The values that --max-lora-rank takes.
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class VllmBackend:
    """Starts the server, sends it the requests, and stops it on `close`. Its output goes to a file in `logs`."""

    def __init__(self, model: VllmModel, base: Weights, adapter: Weights, logs: Path) -> None:
        program = shutil.which("vllm")
        if program is None:
            raise UserError(f"model {model.name} needs the program `vllm`; run with conda, which installs it")
        if cause := obstacle():
            raise UserError(f"model {model.name} needs a GPU for vLLM, but {cause}")
        # It refuses a template that always thinks: cut off, the server's reply would pass its thoughts off as prose.
        load_chat(model, base.commit)
        lacks_bf16 = gpus_lack_bf16()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        served = f"{model.model}+{model.adapter}" if model.adapter else model.model
        self._name = name_as_run(served, model.precision, lacks_bf16)
        command = [program, *serve_arguments(model, base, port, lacks_bf16), *lora_arguments(adapter, served)]
        # A key of its own keeps the node's other users out.
        key = secrets.token_hex(16)
        logs.mkdir(parents=True, exist_ok=True)
        self._log = logs / f"vllm-{model.name}-{time.strftime('%Y%m%d-%H%M%S')}-{port}.log"
        with ExitStack() as stack, self._log.open("ab") as log:
            # Leaving the context closes the keeper's input, and waits until the server has ended.
            self._keeper = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-I", keeper.__file__, *command],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {"VLLM_API_KEY": key, "VLLM_NO_USAGE_STATS": "1"},
                    start_new_session=True,
                )
            )
            address = f"http://127.0.0.1:{port}"
            self._await_health(address, model.startup_seconds)
            shared = model.model_dump(include={"name", "context_tokens", "thinking", "concurrency"})
            server = ServerModel(backend="server", dialect="vllm", model=served, base_url=address, retries=2, **shared)
            self._server = ServerBackend(server, key)
            stack.callback(self._server.close)
            self._stack = stack.pop_all()

    def submit(self, key: str, request: Request) -> None:
        self._server.submit(key, request)

    def collect(self) -> Iterator[tuple[str, Completion | UserError]]:
        for key, outcome in self._server.collect():
            if isinstance(outcome, UserError):
                yield key, UserError(f"{outcome}; see {self._log}")
            else:
                yield key, replace(outcome, model=self._name)

    def close(self) -> None:
        self._stack.close()

    def _await_health(self, address: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with httpx2.Client(trust_env=False) as http:
            while self._keeper.poll() is None:
                with suppress(httpx2.TransportError):
                    if http.get(f"{address}/health").is_success:
                        return
                if time.monotonic() > deadline:
                    raise UserError(f"vLLM was not ready in {seconds:g} s; see {self._log}, or raise startup_seconds")
                time.sleep(0.2)
        raise UserError(f"vLLM stopped before it was ready; the cause is in {self._log}")


def serve_arguments(model: VllmModel, base: Weights, port: int, lacks_bf16: bool) -> list[str]:
    options = {
        "host": "127.0.0.1",
        "port": port,
        "served-model-name": model.model,
        # Left to choose, vLLM takes Mistral's own tokenizer where it finds one, which refuses `enable_thinking`.
        "tokenizer-mode": "hf",
        "dtype": "float16" if model.precision == "fp16" or lacks_bf16 else "bfloat16",
        "quantization": "bitsandbytes" if model.precision == "nf4" else "",
        "max-model-len": model.context_tokens,
        "tensor-parallel-size": model.gpus,
        "gpu-memory-utilization": model.gpu_memory,
    }
    given = [word for name, value in options.items() if value for word in (f"--{name}", str(value))]
    # A folder, so that the pinned files are served and the network is not asked.
    return ["serve", str(local_folder(base, MODEL_FILES)), *given, "--no-trust-remote-code"]


def lora_arguments(adapter: Weights, name: str) -> list[str]:
    if not adapter.source:
        return []
    # vLLM would take a hub adapter's latest commit, and not the pinned one.
    folder = local_folder(adapter, ADAPTER_FILES)
    config = json.loads((folder / "adapter_config.json").read_bytes())
    rank = max([config["r"], *(config.get("rank_pattern") or {}).values()])
    if rank > LORA_RANKS[-1]:
        raise UserError(f"the adapter {adapter.source} has rank {rank}, and vLLM takes at most {LORA_RANKS[-1]}")
    allowed = min(size for size in LORA_RANKS if size >= rank)
    module = json.dumps({"name": name, "path": str(folder)})
    return ["--enable-lora", "--max-lora-rank", str(allowed), "--lora-modules", module]
