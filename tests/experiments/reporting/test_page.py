"""The page in a real browser, at the widths of a laptop and a phone."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.experiments.reporting.test_report_text import TEXTS, TRICKY, write_instances

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
LAPTOP, PHONE = (1366, 680), (390, 800)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """The page may ask for no other file, and its scripts may raise no error."""
    requests, errors, contexts = [], [], []

    def visit(size, **options):
        contexts.append(
            browser.new_context(viewport=dict(zip(("width", "height"), size, strict=True)), **options)
        )
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path("runs/report.html").resolve().as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors and all(url.endswith("report.html") or url.startswith("data:") for url in requests)


def all_measures(page):
    return page.locator(".table", has=page.get_by_role("heading", name="All measures"))


def pasted(page):
    page.evaluate("document.body.append(Object.assign(document.createElement('textarea'), {id: 'paste'}))")
    page.press("#paste", "ControlOrMeta+V")
    return page.eval_on_selector("#paste", "area => (area.remove(), area.value)")


def test_the_first_screen_names_each_winner(sweep, hstar, no_figures, visit):
    hstar("report")
    page = visit(LAPTOP)
    assert page.title() == "learned, manhattan and pdb on d"
    cells = page.locator(".table").first.locator("td")
    boxes = cells.evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().toJSON())")
    assert len(boxes) == 6 * 12 and all(
        box["right"] <= LAPTOP[0] and box["bottom"] <= LAPTOP[1] for box in boxes
    )
    assert cells.nth(2).inner_text().startswith("learned\n4.02")
    links = page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
    assert {"summary.csv", "tables/1-brief.tex"} <= {*links} and all(
        Path("runs", link).exists() for link in links
    )
    assert "duplicates" in page.locator("th[data-title=Nodes]").get_attribute("title")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_sorting_filtering_and_copying(sweep, hstar, no_figures, visit, size):
    hstar("report table.columns=[generated]")
    page = visit(size)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    box = page.locator(".table", has=page.get_by_role("heading", name="In brief"))
    box.get_by_label("Filter rows").fill("weight=1 size=1")
    names, heading = box.locator("tbody tr:visible td:nth-child(3)"), box.get_by_role("button", name="Nodes")
    for order in (
        "learned pdb manhattan",
        "manhattan pdb learned",
        "learned manhattan pdb",
        "learned pdb manhattan",
    ):
        heading.click()
        assert names.all_inner_texts() == order.split()

    box.get_by_text("Copy as text").click()
    assert [line.partition(" [")[0].split("\t") for line in pasted(page).splitlines()] == [
        ["Weight", "Batch size", "Heuristic", "Nodes"],
        ["1", "1", "learned", "66"],
        ["1", "1", "pdb", "266"],
        ["1", "1", "manhattan", "2,665"],
    ]
    box.get_by_text("Copy as LaTeX").click()
    latex, file = pasted(page), Path("runs/tables/1-brief.tex").read_text()
    assert re.findall("learned|pdb|manhattan", latex) == ["learned", "pdb", "manhattan"]
    assert all(line in file for line in latex.splitlines()) and latex.count("tabular}") == 2


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_row_names_stay_in_view(sweep, hstar, no_figures, visit, size):
    hstar("report")
    box = all_measures(visit(size))
    assert box.locator(".scroll").evaluate("box => (box.scrollLeft = 1e6, box.scrollLeft)") > 0
    name = box.locator("td", has_text="manhattan").first
    name.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'nearest'})")
    on_top = """cell => {
      const { left, right, top } = cell.getBoundingClientRect();
      return [left + 2, right - 2].every(x => cell.contains(document.elementFromPoint(x, top + 5)));
    }"""
    assert name.evaluate(on_top) and box.locator(".scroll").evaluate("box => box.scrollLeft") > 0


def test_the_theme_follows_the_system_and_the_button(sweep, hstar, no_figures, visit):
    hstar("report")
    page, colour = visit(LAPTOP, color_scheme="dark"), "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(colour) == "rgb(20, 24, 29)"
    page.click("#theme")
    assert page.evaluate(colour) == "rgb(255, 255, 255)"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_printing_keeps_every_row_and_column(sweep, hstar, no_figures, visit, size):
    hstar("report")
    page = visit(size)
    cells = all_measures(page).locator("td.number span").all_inner_texts()
    page.pdf(path="page.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", "-layout", "page.pdf", "-"], text=True)
    printed = iter(text.partition("All measures")[2].replace("†", " ").split())
    assert len(cells) > 200 and all(cell in printed for cell in cells if cell)  # in this order
    assert "Copy as" not in text and text.count("Branching") == 2  # the headings are on both of its pages


def test_the_page_steps_through_a_solution_in_words(hstar, visit):
    write_instances([(TEXTS[0], "1 2 3 0 5 6 4 7 8"), ("b", "1 2 3 4 5 6 7 0 8")])
    hstar("solve heuristic=manhattan search=astar instances=set.csv", f"label={TRICKY}")
    hstar("report")
    page = visit(PHONE)
    board = """groups => groups
      .map(g => [g.style.transform.match(/\\d+/g).reverse().map(Number), g.textContent || "0"])
      .sort(([a], [b]) => a[0] - b[0] || a[1] - b[1]).map(([, tile]) => tile).join("")"""
    seen = []
    for button in ("Next", "Next", "Next", "Back"):
        page.get_by_role("button", name=button).click()
        seen.append((page.eval_on_selector_all(".stepper g", board), page.inner_text("output")))
    assert seen == [
        ("123456078", "1 of 3: slide tile 4 up, cost so far 1"),
        ("123456708", "2 of 3: slide tile 7 left, cost so far 2"),
        ("123456780", "3 of 3: slide tile 8 left, cost so far 3"),
        ("123456708", "2 of 3: slide tile 7 left, cost so far 2"),
    ]
    names = [f"Instance {name}: {TRICKY}" for name in (f"{TEXTS[0]}, cost 3", "b, cost 1")]
    assert page.locator("option").all_inner_texts() == names
    assert TRICKY in page.locator("td.name").all_inner_texts()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    words = """[WORDS.cube("R'"), WORDS.sokoban("L"), WORDS.lightsout("7", "", "", { size: 5 })]"""
    assert page.evaluate(words) == [
        "turn the right face anticlockwise",
        "push the box left",
        "press row 2, column 3",
    ]
