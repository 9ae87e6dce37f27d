"""What the preview page shows. Looking at it records nothing, and assigns no one to an arm."""

import re
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from cfsql.serving import values
from cfsql.serving.client import Listed, Live
from cfsql.serving.target import Row

PAGE = (Path(__file__).parent / "preview.html").read_text(encoding="utf-8")
_SCRIPT = PAGE.partition("<script>")[2].partition("</script>")[0]
_SCRIPT_HASH = b64encode(sha256(_SCRIPT.encode()).digest()).decode()
PAGE_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; "
        "style-src 'unsafe-inline'; connect-src 'self'; img-src http: https: data:"
    ),
    "Referrer-Policy": "no-referrer",
}

_MATCHING_ITEMS = r"""
    select item_id, title from items
    where item_id = $text or lower(title) like lower($pattern) escape '\'
    order by item_id = $text desc, length(title), item_no limit 8
"""
_MATCHING_USERS = r"""
    select user_id from users where lower(user_id) like lower($pattern) escape '\'
    order by user_id = $text desc, user_no limit 8
"""
_HISTORY = """
    select item_id, title from users
    inner join history using (user_no)
    inner join items using (item_no)
    where user_id = $user_id
    order by latest_at desc nulls last, item_no limit 8
"""
_PICTURES = """
    select item_id, picture from items where item_id in (select value from json_each($ids))
"""


@dataclass(frozen=True)
class Preview:
    live: Live  # without a trial, and without records

    def search(self, text: str | None) -> dict[str, Any]:
        """Without a text, some customers to start from."""
        text = text and text.strip() and values.text("text", text)
        escaped = re.sub(r"[\\%_]", r"\\\g<0>", text or "")
        asked = {"text": text or "", "pattern": f"%{escaped}%"}
        rows = self.live.target.rows
        return {
            "items": _titled(rows(_MATCHING_ITEMS, **asked)) if text else [],
            "users": [user_id for (user_id,) in rows(_MATCHING_USERS, **asked)],
        }

    def lists(self, user: str | None, visit: list[str]) -> dict[str, Any]:
        recommended = self.live.recommend(user, visit)
        similar = self.live.similar(visit[-1], n=5) if visit else []
        rows = self.live.target.rows
        shown = [one["item_id"] for one in recommended + similar]
        pictures: dict[str, str | None] = dict(rows(_PICTURES, ids=shown))
        for one in recommended + similar:
            one["picture"] = pictures.get(one["item_id"])
        published = self.live.publication()
        return {
            "recommended": recommended,
            "similar": similar,
            "history": _titled(rows(_HISTORY, user_id=user and values.text("user", user))),
            "about": "{model}, published {published_at:%Y-%m-%d %H:%M} UTC".format(**published),
        }


def _titled(rows: list[Row]) -> list[Listed]:
    return [{"item_id": item_id, "title": title} for item_id, title in rows]
