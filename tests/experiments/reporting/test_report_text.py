"""Ids and labels are shown as typed in every format, and the page works in a browser."""

import csv
import html
import json
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from experiments.reporting.output.markup import latex
from tests.experiments.fake_runs import fake_run

TEXTS = [
    "</script><b>",
    "=1+1",
    "50%_a&b",
    "[red]*a*|b",
    "$x^$ \\ ~#{}",
    "_a--b `c` é",
    "@a",
    "-1",
    "007",
    "NA",
]
TRICKY = "=1+1 <script>[red]*a*|b $x^$"


def write_instances(states):
    with Path("set.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "state"), *states])


def test_text_stays_text(hstar, table, no_figures):
    fake_run("a", TRICKY, [(4, 4, 10), (5, 5, 30)], count=2)
    assert TRICKY in hstar("report")
    assert "=1+1 &lt;script&gt;[red]*a*|b $x^$" in Path("runs/report.html").read_text()
    assert r"=1+1 \<script\>\[red\]\*a\*\|b \$x^\$" in Path("runs/report.md").read_text()
    assert table("runs/summary.csv")[0]["label"] == f"'{TRICKY}"


def test_labels_stay_text_in_markdown_figures_and_the_terminal(hstar, monkeypatch):
    legends = []
    monkeypatch.setattr(Figure, "savefig", lambda self, *_, **__: legends.append(self.legends[0].get_texts()))
    for number, text in enumerate(TEXTS):
        fake_run(str(number), text, [(4, 4, 10 + number)], count=1, command=f"hstar solve label={text}\n# a")
    printed = hstar("report threads=1")
    page = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(Path("runs/report.md").read_text())
    )
    cells = set(map(html.unescape, re.findall(r"<td[^>]*>([^<]*)</td>", page)))
    assert set(TEXTS) <= cells and page.count("<h1>") == 1 and all(text in printed for text in TEXTS)
    assert {text.get_text() for text in legends[0]} == set(TEXTS)
    assert not any(text.get_parse_math() for text in legends[0])


def test_a_label_that_no_font_has_stays_text_in_the_figures(attempt, monkeypatch):
    monkeypatch.setattr("experiments.reporting.output.figures._EAST_ASIAN", ())
    for number, text in enumerate(["名前 <b>", "이름"]):
        fake_run(str(number), text, [(4, 4, 10 + number)], count=1)
    assert "No font here" in attempt("report").err
    [image] = re.findall('svg\\+xml;base64,([^"]+)', Path("runs/report.html").read_text())
    assert {"名前 <b>", "이름"} <= set(ElementTree.fromstring(b64decode(image)).itertext())
    assert "(figures/1a.svg)" in Path("runs/report.md").read_text()
    assert Path("runs/figures/1a.svg").read_bytes() == b64decode(image)


def test_ids_survive_a_round_trip_and_are_never_formulas(hstar, table, no_figures):
    ids = [*TEXTS, "+a", "'a", 'a,"b"', "a\nb"]
    write_instances((name, "1 2 3 4 5 6 7 0 8") for name in ids)
    solve = "solve heuristic=manhattan search=astar"
    hstar(f"{solve} instances=set.csv out=runs/a", "label=@SUM(1)")
    assert f"Keeping {len(ids)} of" in hstar(f"{solve} instances=set.csv out=runs/a", "label=@SUM(1)")
    hstar(f"{solve} instances=runs/a/instances.csv out=runs/=b")
    hstar("report")
    assert [row["id"] for row in table("runs/=b/results.csv")] == ["'" * (i[0] in "=+-@") + i for i in ids]
    cells = [cell for path in Path("runs").rglob("*.csv") for row in table(path) for cell in row.values()]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_latex_escapes():
    assert latex("50%_a&b") == r"50\%\_a\&b"
    assert latex("[a]\n\\input{x}") == r"{[}a{]} \textbackslash{}input\{x\}"


def test_any_domain_records_the_states_of_its_first_solutions(hstar, graph):
    write_instances(enumerate(["end", "S", "G", "B", "A", "S"]))
    hstar(f"solve {graph} instances=set.csv out=o")
    solutions = json.loads(Path("o/solutions.json").read_text())["solutions"]
    assert [solution["id"] for solution in solutions] == ["1", "3", "4"]
    assert [solutions[0][key] for key in ("states", "moves", "costs")] == [
        list("SBAG"),
        list("BAG"),
        [1, 2, 6],
    ]


def test_long_solutions_do_not_swell_the_page(hstar, no_figures):
    solution = {"index": 0, "id": "0", "states": ["s" * 900] * 100, "moves": ["m"] * 99, "costs": [1] * 99}
    for number in range(12):
        fake_run(str(number), f"method {number}", [(99, 1, 10)], count=1, settings={"domain": {}})
        Path(f"runs/{number}/solutions.json").write_text(json.dumps({"format": 1, "solutions": [solution]}))
    hstar("report")
    page = Path("runs/report.html").read_text()
    assert page.count('"states"') == 4 and len(page) < 450_000
