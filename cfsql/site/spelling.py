"""Values as TOML spells them, for what `init` writes and `status` prints."""

import json
import re
from collections.abc import Mapping


def spelled(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {assigned(value)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    # JSON's strings are TOML's, but for the one control character that JSON allows.
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")


def assigned(values: Mapping[str, object], between: str = ", ") -> str:
    keys = (key if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else spelled(key) for key in values)
    return between.join(
        f"{key} = {spelled(v)}" for key, v in zip(keys, values.values(), strict=True)
    )
