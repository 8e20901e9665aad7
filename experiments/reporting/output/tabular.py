"""A table as LaTeX that fits a given width and needs only `booktabs`.

Widths are worked out from the font, so the code stays a plain `tabular` that a person can edit. A table that
is too wide gets smaller type, then has its names wrapped, and at last goes on in a further `tabular` below.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font

from experiments.reporting.output.markup import latex, one_line
from experiments.reporting.parts import Cell, Column, Table


class _Size(NamedTuple):
    command: str
    scale: float  # of its letters, with a little to spare
    gap: int  # in points, on each side of a column


_NORMAL, _SMALL, _SMALLEST = _Size("", 1.01, 6), _Size(r"\small", 0.935, 4), _Size(r"\footnotesize", 0.86, 3)
_BELOW = 0.81  # the scale of \scriptsize
_NARROW, _NARROWEST = 80, 54  # in points, of a column of wrapped names
_NAMES_SHARE = 0.45  # of the width of a table that is split
_MOST_LINES = 36  # of one tabular, so that it fits a page
_DAGGER = 4  # points


class Piece(NamedTuple):
    """Some of the columns, with all the rows. The page's script joins them in the order that it shows."""

    head: str
    rows: list[str]
    foot: str
    lines: list[int]  # how many each row takes


def tabulars(table: Table, width: float) -> str:
    blocks = []
    for piece in pieces(table, width):
        body: list[str] = []
        lines = 0
        for place, (row, more) in enumerate(zip(piece.rows, piece.lines, strict=True)):
            if body and lines + more > _MOST_LINES:
                blocks.append("\n".join([piece.head, *body, piece.foot]))
                body, lines = [], 0
            body.append("\\addlinespace\n" * (place in table.starts and bool(body)) + row)
            lines += more
        blocks.append("\n".join([piece.head, *body, piece.foot]))
    return "\n\n\\medskip\n".join(blocks) + "%"


def pieces(table: Table, width: float) -> list[Piece]:
    names, numbers = (
        [n for n, c in enumerate(table.columns) if c.kind == kind] for kind in ("name", "number")
    )
    cells = [
        _Column(column, [row[n] for row in table.rows], table.is_plain)
        for n, column in enumerate(table.columns)
    ]
    leading, rest = [cells[n] for n in names], [cells[n] for n in numbers]
    for size, least in ((_NORMAL, width), (_SMALL, width), (_SMALL, _NARROW), (_SMALLEST, _NARROWEST)):
        room = width - _width(rest, size)
        if _width(leading, size, least) - 2 * size.gap <= room:
            return [_piece(leading, rest, size, _cap(leading, size, room + 2 * size.gap))]
    cap = _cap(leading, _SMALLEST, width * _NAMES_SHARE if rest else width)
    room, parts = width + 2 * _SMALLEST.gap - _width(leading, _SMALLEST, cap), [list[_Column]()]
    for together in _groups(rest):
        for some in [together] if _width(together, _SMALLEST) <= room else ([each] for each in together):
            if parts[-1] and _width([*parts[-1], *some], _SMALLEST) > room:
                parts.append([])
            parts[-1] += some
    return [_piece(leading, part, _SMALLEST, cap) for part in parts]


class _Column:
    def __init__(self, column: Column, cells: list[Cell], is_plain: bool) -> None:
        self.column, self.is_name = column, column.kind == "name"
        self.cells = [cell._replace(below="") if is_plain else cell for cell in cells]
        self.heading = _stacked(column.heading)
        self.decimals = 0 if self.is_name else max(_decimals(cell.text) or 0 for cell in cells)
        self.has_tie = any(cell.is_tied for cell in cells)
        texts = {cell.text + self._padding(cell) for cell in cells}
        self._main = max(map(_points, {*texts, *self.heading}))
        self._below = max(_points(cell.below) for cell in self.cells) * _BELOW

    def width(self, size: _Size, cap: float = 1e9) -> float:
        return min(max(self._main * size.scale, self._below), cap) + _DAGGER * self.has_tie

    def head(self, size: _Size, cap: float) -> str:
        if max(map(_points, self.heading)) * size.scale > cap:
            return _wrapped(self.column.heading, size, cap, "b")
        lines = list(map(latex, self.heading))
        side = "l" if self.is_name else "r"
        return lines[0] if len(lines) == 1 else rf"\shortstack[{side}]{{{lines[0]}\strut\\{lines[1]}}}"

    def text(self, row: int, size: _Size, cap: float) -> str:
        cell = self.cells[row]
        if self.is_name:
            return (
                _wrapped(cell.text, size, cap, "t")
                if _points(cell.text) * size.scale > cap
                else latex(cell.text)
            )
        text = re.sub(r"^-(?=\d)", "$-$", latex(cell.text))
        if cell.is_best:  # unlike \textbf, this bold has digits of the usual width
            text = rf"{{\fontseries{{b}}\selectfont {text}}}"
        tail = rf"\phantom{{{padding}}}" if (padding := self._padding(cell)) else ""
        return text + r"\rlap{$^\dagger$}" * cell.is_tied + tail

    def _padding(self, cell: Cell) -> str:
        """What brings its point in line with the others."""
        own = None if self.is_name else _decimals(cell.text)
        return "" if own in (None, self.decimals) else "." * (not own) + "0" * (self.decimals - (own or 0))


def _piece(names: list[_Column], numbers: list[_Column], size: _Size, cap: float) -> Piece:
    columns, caps = [*names, *numbers], [cap] * len(names) + [1e9] * len(numbers)
    settings = size.command + rf"\setlength{{\tabcolsep}}{{{size.gap}pt}}%" + "\n" if size.command else ""
    rooms = [rf"\kern{_DAGGER}pt" * each.has_tie for each in columns]  # for the daggers
    gaps = [room and rf"@{{{room}\kern2\tabcolsep}}" for room in rooms[:-1]] + [f"@{{{rooms[-1]}}}"]
    kinds = "".join("rl"[each.is_name] + gap for each, gap in zip(columns, gaps, strict=True))
    head = [rf"\noindent{{{settings}\begin{{tabular}}{{@{{}}{kinds}}}", r"\toprule"]
    if spans := Table([each.column for each in columns], []).spans:
        ends = [sum(count for _, count in spans[: n + 1]) for n in range(len(spans))]
        head.append(_row([rf"\multicolumn{{{count}}}{{c}}{{{latex(group)}}}" for group, count in spans]))
        rules = (
            rf"\cmidrule(l){{{end - count + 1}-{end}}}"
            for (group, count), end in zip(spans, ends, strict=True)
            if group
        )
        head.append("".join(rules))
    head += [_row([each.head(size, most) for each, most in zip(columns, caps, strict=True)]), r"\midrule"]
    rows, lines = [], []
    for place in range(len(columns[0].cells)):
        row = _row([each.text(place, size, most) for each, most in zip(columns, caps, strict=True)])
        below = [
            text and rf"{{\scriptsize {_signed(latex(text))}}}"
            for text in (c.cells[place].below for c in columns)
        ]
        rows.append(f"{row}[-2pt]\n{_row(below)}" if any(below) else row)
        wraps = max(
            (int(_points(each.cells[place].text) * size.scale * 1.2 / cap) for each in names), default=0
        )
        lines.append(1 + any(below) + wraps)
    return Piece("\n".join(head), rows, "\\bottomrule\n\\end{tabular}}", lines)


def _groups(columns: Sequence[_Column]) -> Iterator[list[_Column]]:
    """The columns under each heading of a group, and the others one by one."""
    for _, own in groupby(columns, lambda each: each.column.group or id(each)):
        yield list(own)


def _width(columns: Sequence[_Column], size: _Size, cap: float = 1e9) -> float:
    """With the gaps on both sides of each."""
    return sum(
        max(
            sum(each.width(size, cap) + 2 * size.gap for each in own),
            _points(own[0].column.group) * size.scale + 3 * size.gap,
        )
        for own in _groups(columns)
    )


def _cap(names: Sequence[_Column], size: _Size, room: float) -> float:
    """The greatest width of one column with which all fit the room."""
    return next((cap for cap in range(int(room), 20, -2) if _width(names, size, cap) <= room), 20)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _signed(text: str) -> str:
    return re.sub(r"-(?=\d)", "$-$", text)


def _wrapped(text: str, size: _Size, width: float, line: str) -> str:
    """A word that is too long, such as a path, may break after a sign, or failing that anywhere."""

    def broken(word: str, patterns: Sequence[str]) -> str:
        if not patterns or _points(word) * size.scale <= width:
            return latex(word)
        return r"\allowbreak{}".join(broken(part, patterns[1:]) for part in re.findall(patterns[0], word))

    words = (broken(word, (r".+?(?:[=/._]|$)", ".{1,2}")) for word in one_line(text).split(" "))
    return rf"\parbox[{line}]{{{width:.0f}pt}}{{\raggedright {' '.join(words)}\strut}}"


def _stacked(heading: str) -> list[str]:
    """In two lines as even as its spaces allow."""
    breaks = [match.end() for match in re.finditer(" ", heading)]
    place = min(breaks, key=lambda place: abs(2 * place - 1 - len(heading)), default=None)
    return [heading] if place is None else [heading[:place].rstrip(), heading[place:]]


def _decimals(text: str) -> int | None:
    """None if it is no plain number."""
    number = re.fullmatch(r"[-+]?[\d,]+(?:\.(\d+))?", text)
    return len(number[1] or "") if number else None


@lru_cache(2**16)
def _points(text: str) -> float:
    """Its width in Computer Modern at 10 points."""
    return sum(map(_letter, text))


@cache
def _letter(symbol: str) -> float:
    if " " <= symbol <= "z" and symbol not in "\"<>\\^_`'":
        return _font().load_char(ord(symbol)).linearHoriAdvance / 65536 / 10
    return 45.0 if "U+" in latex(symbol) else 9.0


@cache
def _font() -> FT2Font:
    font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", "cmr10.ttf")))
    font.set_size(100, 72)
    return font
