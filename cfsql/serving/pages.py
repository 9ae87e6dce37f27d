"""A page of a list, and the token that leads to the next one.

The token holds the ids that were shown. So the target keeps nothing, and no item repeats whatever
is recorded or published meanwhile.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from cfsql.errors import UsageError
from cfsql.serving import values

Listed = dict[str, Any]

MAX_PAGED = 1_000  # items, on the pages before the last
MAX_TOKEN = 6_000  # characters, so that an address passes the usual proxies


class Page(list[Listed]):
    """A list of dicts with `rank`, `item_id`, `score`, `title` and `reason`."""

    def __init__(self, listed: list[Listed], earlier: list[str], is_last: bool) -> None:
        super().__init__(listed)
        self._shown = None if is_last else earlier + [one["item_id"] for one in listed]

    @property
    def next(self) -> str | None:
        """What `after` takes for the next page, or None if there is no more."""
        if self._shown is None or len(self._shown) >= MAX_PAGED:
            return None
        token = urlsafe_b64encode(zlib.compress("\n".join(self._shown).encode())).rstrip(b"=")
        return token.decode() if len(token) <= MAX_TOKEN else None


def shown_before(after: object) -> list[str]:
    """The ids in a token."""
    if after is None:
        return []
    try:
        if isinstance(after, str) and len(after) <= MAX_TOKEN:
            unpacker = zlib.decompressobj()
            packed = urlsafe_b64decode(after + "==")
            ids = unpacker.decompress(packed, MAX_PAGED * (values.MAX_TEXT + 1)).decode()
            if unpacker.eof and "\0" not in ids and ids.count("\n") < MAX_PAGED:
                return ids.split("\n")
    except (ValueError, zlib.error):
        pass
    raise UsageError("after must be the `next` of an earlier page, unchanged.")
