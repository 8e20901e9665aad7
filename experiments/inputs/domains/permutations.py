"""A permutation puzzle from a YAML file. Every value is read as text, so the colours `N` and `01` stay so."""

import re
from pathlib import Path

import yaml

from experiments.inputs.text import at_line, read_text
from experiments.options import unknown
from search.domains.goals import Goal
from search.domains.permutation_puzzle import PermutationPuzzle, require_positions
from search.domains.permutations import WORD
from search.errors import InputError

_KEYS = ("name", "goal", "generators", "count_from", "inverses", "walk_length")
_CYCLE = re.compile(r"\(([^()]*)\)")


def read_puzzle(file: Path, goal: Goal | None = None) -> PermutationPuzzle:
    """`goal` is any state, in place of the file's."""
    keys = _mapping(file, _document(file), "the file")
    for key, node in keys.items():
        with at_line(file, _line(node)):
            if key not in _KEYS:
                raise unknown("key", key, _KEYS)
    if missing := [key for key in ("goal", "generators") if key not in keys]:
        raise InputError(f"{file} has no {missing[0]}")

    def setting(key: str, default: str, form: str, meaning: str) -> str:
        value = keys[key].value if key in keys else default
        if key in keys and not (isinstance(value, str) and re.fullmatch(form, value)):
            raise InputError(f"{file}, line {_line(keys[key])}: {key} is {meaning}")
        return value

    first = int(setting("count_from", "0", "[01]", "0 or 1"))
    length = int(setting("walk_length", "0", "[1-9][0-9]{0,5}", "a whole number from 1 to 999999"))
    with at_line(file, _line(keys["goal"])):
        colours = _words(keys["goal"])
        colours = list(colours[0]) if len(colours) == 1 else colours
        require_positions(len(colours))
    nodes, generators = _mapping(file, keys["generators"], "generators"), {}
    for name, node in nodes.items():
        with at_line(file, _line(node)):
            if not WORD.fullmatch(name):
                raise InputError(f"the name {name!r} may hold no space, comma, semicolon or bracket")
            generators[name] = _permutation(node, range(first, first + len(colours)))
    one_way = setting("inverses", "add", "add|given", "add or given") == "given"
    name = setting("name", file.stem, ".+", "one line of text")
    try:
        puzzle = PermutationPuzzle(colours, generators, name, length or None, one_way)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    puzzle.adopt(goal)
    return puzzle


def _document(file: Path) -> yaml.Node:
    try:
        document = yaml.compose(read_text(file), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = (error.context_mark or error.problem_mark).line + 1
        raise InputError(f"{file}, line {line}: this is not YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file} is not YAML: {error}") from error
    if document is None:
        raise InputError(f"{file} is empty")
    return document


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _mapping(file: Path, node: yaml.Node, what: str) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode) or not all(isinstance(key.value, str) for key, _ in node.value):
        raise InputError(f"{file}, line {_line(node)}: {what} must be lines of `name: value`")
    entries: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if key.value in entries:
            raise InputError(f"{file}, line {_line(key)}: {key.value} appears twice")
        entries[key.value] = value
    return entries


def _words(node: yaml.Node) -> list[str]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        raise InputError("this must be a flat list")
    return [word for item in items for word in WORD.findall(item.value)]


def _permutation(node: yaml.Node, positions: range) -> tuple[int, ...]:
    """For each position, the one that its piece comes from."""
    if isinstance(node, yaml.SequenceNode) and all(isinstance(x, yaml.SequenceNode) for x in node.value):
        return _from_cycles([_words(cycle) for cycle in node.value], positions)
    text = " ".join(x.value for x in node.value if isinstance(x.value, str)) if _is_list(node) else node.value
    if isinstance(text, str) and {"(", ")"} & set(text):
        if rest := _CYCLE.sub("", text).strip(", \n"):
            raise InputError(f"{rest[:20]!r} is not a cycle such as (0 1 2)")
        return _from_cycles([WORD.findall(cycle) for cycle in _CYCLE.findall(text)], positions)
    sources = _places(_words(node), positions)
    if len(sources) != len(positions):
        raise InputError(
            f"a list names all {len(positions)} positions, not {len(sources)}; a cycle is written (0 1 2)"
        )
    return tuple(sources)


def _is_list(node: yaml.Node) -> bool:
    return isinstance(node, yaml.SequenceNode) and all(isinstance(x, yaml.ScalarNode) for x in node.value)


def _from_cycles(cycles: list[list[str]], positions: range) -> tuple[int, ...]:
    _places([word for cycle in cycles for word in cycle], positions)
    sources = list(range(len(positions)))
    for places in (_places(cycle, positions) for cycle in cycles):
        for i, place in enumerate(places):
            sources[place] = places[i - 1]
    return tuple(sources)


def _places(words: list[str], positions: range) -> list[int]:
    """From 0."""
    places: list[int] = []
    for word in words:
        if not re.fullmatch("[0-9]{1,9}", word) or int(word) not in positions:
            hint = (
                "; `count_from: 1` counts them from 1"
                if word == str(positions.stop) and 0 in positions
                else ""
            )
            raise InputError(f"positions are {positions[0]} to {positions[-1]}, not {word[:20]!r}{hint}")
        if (place := int(word) - positions[0]) in places:
            raise InputError(f"position {word} appears twice in one generator")
        places.append(place)
    return places
