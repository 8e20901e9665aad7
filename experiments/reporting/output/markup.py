"""The templates of a report, and the escapes that keep a user's text as typed in each of them."""

import re
import unicodedata
from base64 import b64encode
from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

_LATEX = {
    **{symbol: "\\" + symbol for symbol in "#$%&_{}"},
    **{symbol: "{" + symbol + "}" for symbol in "[]*"},  # or the `\\` before a row would take them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\texttt{\char13}",
    "`": r"\texttt{\char18}",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{DAGGER}": r"$\dagger$",
    "\N{MIDDLE DOT}": r"$\cdot$",
    "\N{HORIZONTAL ELLIPSIS}": r"\dots{}",
    "\N{EN DASH}": "--",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030b\u030c\u0327")  # that every font encoding has


def render(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.jinja").render(values)


def markdown(text: str) -> str:
    """An underscore inside a word marks nothing, and stays as it is."""
    line = re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", line)  # or it would start a list


@lru_cache(2**16)
def latex(text: str) -> str:
    line = re.sub(r"(?<=-)(?=-)|(?<=,)(?=,)", "\0", one_line(text))  # these pairs would become one glyph
    line = re.sub(r"(?<=[a-z])'(?=s\b)", "\N{RIGHT SINGLE QUOTATION MARK}", line)
    return "".join(map(_latex_character, line)).replace("  ", r" \ ")


def one_line(text: str) -> str:
    """With a space for each line break or other control character."""
    return "".join(symbol if symbol.isprintable() else " " for symbol in unicodedata.normalize("NFC", text))


@cache
def _latex_character(symbol: str) -> str:
    """What pdfLaTeX has no glyph for is spelled as its code there, and left to the font in other engines."""
    if symbol == "\0":
        return r"\kern0pt{}"
    if symbol in _LATEX or symbol.isascii():
        return _LATEX.get(symbol, symbol)
    letter, *marks = list(unicodedata.normalize("NFD", symbol))
    if symbol in "ßæÆøØœŒłŁ" or (symbol < "\u0180" and letter.isascii() and set(marks) <= _ACCENTS):
        return symbol
    if "\N{GREEK SMALL LETTER ALPHA}" <= symbol <= "\N{GREEK SMALL LETTER OMEGA}":
        name = unicodedata.name(symbol).removeprefix("GREEK SMALL LETTER ").lower()
        return (
            "$"
            + {"lamda": r"\lambda", "omicron": "o", "final sigma": r"\varsigma"}.get(name, "\\" + name)
            + "$"
        )
    return rf"\ifdefined\Umathcode {symbol}\else{{[}}U+{ord(symbol):04X}{{]}}\fi{{}}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("experiments.reporting", "templates"),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(markdown=markdown, latex=latex, one_line=one_line)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    return environment
