"""One file from one web address, with retries, a checksum and a size limit."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import pooch
import requests

from periodlab.corpus.listing.catalogue import Link

# Seconds to wait before each retry.
BACK_OFF = (1.0, 3.0, 9.0)

_TIMEOUTS = (15, 60)
_LONGEST_WAIT = 120
_GONE = (404, 410, 451)
_BUSY = (408, 425, 429)

# Both write addresses to the log, and an address may hold a token.
pooch.get_logger().setLevel(logging.ERROR)
logging.getLogger("urllib3").setLevel(logging.ERROR)


class Refused(Exception):
    """Asking again now would give the same answer."""


class _Mismatch(Refused):
    """Worth one more try, since a cut in a response of unstated length looks the same."""


class Failed(Exception):
    """The file may come another time."""

    def __init__(self, cause: str, wait: float | None = 0) -> None:
        super().__init__(cause)
        # The least time until a retry; None if somebody has to act first.
        self.wait = wait


class Unreachable(Failed):
    """The server did not answer at all."""


def transfer(link: Link, target: Path, limit: int, received: Callable[[int], None] = lambda _: None) -> str:
    """Save the file whole or not at all, and return its media type. `received` hears how many bytes have come."""
    for delay in BACK_OFF:
        try:
            return _attempt(link, target, limit, received)
        except _Mismatch:
            break
        except Failed as failure:
            if failure.wait is None:
                raise
            time.sleep(max(delay, failure.wait))
    return _attempt(link, target, limit, received)


def _attempt(link: Link, target: Path, limit: int, received: Callable[[int], None]) -> str:
    media_type = ""
    too_large = Refused(f"it is larger than {limit / 10**6:.0f} MB")

    def download(_label: str, scratch: str, _pooch: object) -> None:
        nonlocal media_type
        with _request(link) as response, Path(scratch).open("wb") as stream:
            _check_status(response)
            media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            if _number(response, "Content-Length") > limit:
                raise too_large
            for chunk in response.iter_content(1 << 20):
                stream.write(chunk)
                received(stream.tell())
                if stream.tell() > limit:
                    raise too_large

    try:
        pooch.retrieve(link.label, link.checksum or None, target.name, target.parent, downloader=download)
    # The libraries' messages quote the address, so neither they nor their tracebacks are passed on.
    except requests.RequestException:
        raise Failed("the transfer broke off") from None
    except ValueError:
        raise _Mismatch("it does not match its checksum") from None
    return media_type


def _request(link: Link) -> requests.Response:
    try:
        return requests.get(link.url, stream=True, timeout=_TIMEOUTS, headers={"User-Agent": "periodlab"})
    except requests.exceptions.SSLError:
        raise Unreachable("no secure connection, as when a certificate is not trusted") from None
    except (requests.ConnectionError, requests.Timeout):
        raise Unreachable("no answer from the server") from None
    except (requests.RequestException, ValueError):
        raise Failed("the address, or one that it redirects to, leads nowhere", wait=None) from None


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status in _GONE:
        raise Refused(f"it is not on the server (HTTP {status})")
    if status in _BUSY or status >= 500:
        raise Failed(f"HTTP {status}", wait=min(_number(response, "Retry-After"), _LONGEST_WAIT))
    if status != 200:
        raise Failed(f"the server declined with HTTP {status}", wait=None)


def _number(response: requests.Response, header: str) -> int:
    value = response.headers.get(header, "")
    return int(value) if value.isdecimal() else 0
