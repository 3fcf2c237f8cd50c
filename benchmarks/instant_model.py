"""A chat service on loopback that answers at once, so that a study's own work is all that takes time."""

import json
import random
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.patchwork import patchwork

USUAL_WORDS = 400


def _reply(request: dict[str, Any]) -> str:
    """The model `shuffler` reorders a passage or a plan. Any other writes as many words as it is asked for."""
    prompt = request["messages"][-1]["content"]
    if request["model"] == "shuffler":
        words = re.findall(r"\w+", prompt.partition(":")[2])
        return " ".join(random.Random(request["seed"]).sample(words, len(words)))
    asked = re.search(r"(\d[\d,]*) (?:more )?words", prompt)
    return "Your " + patchwork(int(asked[1].replace(",", "")) if asked else USUAL_WORDS, (request["seed"], prompt))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        text = _reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def instant_model() -> Iterator[dict[str, Any]]:
    """The settings by which a config reaches it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"backend": "server", "dialect": "openai", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}
        server.shutdown()
