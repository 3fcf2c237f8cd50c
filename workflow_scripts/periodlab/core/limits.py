"""Sizes past which a file is refused. The longest novels have about 10 million characters."""

from periodlab.core.errors import Excluded

MEGABYTE = 1_000_000
# A file of text or markup, or all of the markup in an EPUB, docx or ODT.
MAX_BYTES = 50 * MEGABYTE
# An EPUB, docx, ODT or PDF with its pictures, packed or unpacked.
MAX_ARCHIVE_BYTES = 500 * MEGABYTE
MAX_CHARACTERS = 20_000_000
MAX_LINES = 1_000_000
MAX_PAGES = 20_000
MAX_TAGS = 2_000_000


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Excluded(f"too large: {size:,} {unit}, and the limit is {limit:,}; save each book as a file of its own")
