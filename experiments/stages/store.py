"""List what the store holds, and remove entries."""

import json
from typing import Any

from experiments.config import Config
from experiments.storage.store import Store
from experiments.terminal import say, show_table
from search.errors import InputError
from search.support.machine import MEGABYTE


def run(config: Config) -> None:
    store = Store(config.store)
    if config.remove is not None:
        stored = store.entries()
        keys = [entry.key for entry in stored]
        chosen = keys if config.remove == "all" else [_named(key, keys) for key in config.remove.split(",")]
        for entry in stored:
            if entry.key in chosen:
                store.remove(entry)
                say(f"Removed {entry.key}: {_describe(entry.manifest.get('spec', 'unfinished or damaged'))}")
    entries = store.entries()
    rows = [
        {
            "key": entry.key,
            "holds": _describe(entry.manifest.get("spec", "unfinished or damaged")),
            "MiB": f"{entry.bytes / MEGABYTE:,.2f}",
            "build seconds": f"{entry.manifest['seconds']:,.1f}" if "seconds" in entry.manifest else "",
        }
        for entry in entries
    ]
    if rows:
        show_table(sorted(rows, key=lambda row: row["holds"]), text_columns=2)
    total = sum(entry.bytes for entry in entries) / MEGABYTE
    say(f"{len(entries)} {'entry' if len(entries) == 1 else 'entries'}, {total:,.2f} MiB in {store.root}")


def _named(start: str, keys: list[str]) -> str:
    matches = {key for key in keys if start and key.startswith(start)}
    if len(matches) != 1:
        raise InputError(
            f"remove={start} begins {len(matches)} of the keys that `hstar store` lists, not one"
        )
    return matches.pop()


def _describe(spec: Any) -> str:
    if not isinstance(spec, dict):
        return spec if isinstance(spec, str) else json.dumps(spec, separators=(",", ":"))
    named = ("table", "domain")
    return " ".join(("" if key in named else f"{key}=") + _describe(value) for key, value in spec.items())
