"""How the settings of stored work differ from those asked for now."""

import json
from functools import partial
from typing import Any

_typed = partial(json.dumps, ensure_ascii=False)


def differences(old: Any, new: Any, key: str = "") -> dict[str, str]:
    """In words, by dotted key, for two JSON values. Where a group has another `name`, that is all it says."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return {} if old == new else {key: f"{key} was {_typed(old)}, is {_typed(new)}"}
    found: dict[str, str] = {}
    for name in ["name"] if old.get("name") != new.get("name") else old | new:
        found |= differences(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    return found
