"""Text in a database whose encoding lacks some letters, as LATIN1 lacks Chinese ones.

Such a letter is stored as its character reference, such as &#29992;, and is read back as itself.
"""

import codecs
import re
from typing import Any

from cfsql.serving.target import Row

_REFERENCE = re.compile(r"&#(\d{3,6});")


class Letters:
    def __init__(self, server_encoding: str) -> None:
        self._has_all = server_encoding in ("UTF8", "SQL_ASCII")
        try:
            self._codec = codecs.lookup(server_encoding.replace("WIN", "cp")).name
        except LookupError:
            self._codec = "ascii"

    def stored(self, row: Row) -> Row:
        return row if self._has_all else tuple(map(self._stored, row))

    def read(self, rows: list[Row]) -> list[Row]:
        return rows if self._has_all else [tuple(map(self._read, row)) for row in rows]

    def _stored(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.encode(self._codec, "xmlcharrefreplace").decode(self._codec)
        return list(map(self._stored, value)) if isinstance(value, list) else value

    def _read(self, value: Any) -> Any:
        if isinstance(value, str):
            return _REFERENCE.sub(self._letter, value)
        return list(map(self._read, value)) if isinstance(value, list) else value

    def _letter(self, reference: re.Match[str]) -> str:
        """A reference to a letter that the encoding has was in the user's own text."""
        letter = chr(int(reference[1]))
        return letter if self._stored(letter) == reference[0] else reference[0]
