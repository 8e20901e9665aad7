"""The tables compile and fit, and the figures keep their colours and their size."""

import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from experiments.reporting.training import aligned
from tests.experiments.fake_runs import fake_run
from tests.experiments.reporting.test_report_text import TEXTS

needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and poppler"
)


def compiled(name, *options):
    """The text of the PDF. No box may be overfull."""
    done = subprocess.run(["pdflatex", "-halt-on-error", name], cwd="runs", capture_output=True, input=b"")
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1000:]
    assert not re.findall("Overfull.*|Float too large.*", log)
    return subprocess.check_output(["pdftotext", *options, f"runs/{name}.pdf", "-"], text=True)


def paper(*tables, preamble=""):
    """As a paper takes them: the brief ones as floats, and the long ones in the text."""
    places = {True: r"\begin{table}\centering\caption{A}\input{%s}\end{table}", False: r"\input{%s}\par"}
    body = "\n".join(places["brief" in name] % f"tables/{name}" for name in tables)
    head = rf"\documentclass{{article}}\usepackage{{booktabs}}{preamble}"
    Path("runs/paper.tex").write_text(rf"{head}\begin{{document}}{body}\end{{document}}")
    return "paper"


@needs_tex
def test_every_table_fits_article(sweep, hstar, no_figures):
    search = "bwas weight=1.25 batch_size=10000 limits.nodes=1,000,000,000 limits.seconds=100"
    published = {"domain": "5x5 tiles (blank_last)", "instances": "deepcubea"}
    outcomes = [(80, 70, 81_900_000_000), (95, 90, 12), (None, 1, 5)]
    fake_run("long", "learned model=/scratch/somebody/experiments/WIDEMODEL2/model", outcomes, **published)
    fake_run("short", "pdb", outcomes[::-1], search_label=search, **published)
    hstar("report threads=1")
    tables = sorted(path.stem for path in Path("runs/tables").iterdir())
    assert len(tables) == 7
    assert "Nodes" in compiled(paper(*tables)) and "Side by side" in compiled("report")
    assert all(Path(f"runs/tables/{n}-brief.tex").read_text().count(r"\toprule") == 1 for n in (1, 2))

    hstar("report table.width=240 table.intervals=true table.across=heuristic table.columns=[generated]")
    assert "[" in compiled(paper("2-brief", "2-pairs", preamble=r"\setlength{\textwidth}{240pt}"))


@needs_tex
def test_digits_are_aligned_and_the_best_is_bold(hstar, no_figures):
    for label, nodes in [("a", 3), ("b", 1234), ("c", 123456)]:
        fake_run(label, label, [(4, 4, nodes)], count=1)
    hstar("report table.columns=[seconds]")
    words = re.findall(r'xMin="([\d.]+)".*>([\d,]+)(\.\d+)?</word>', compiled(paper("1-brief"), "-bbox"))
    starts = {whole + decimals: float(start) for start, whole, decimals in words}
    digit, comma = 4.98, 2.77
    points = [starts["0.0300"] + digit, starts["12.3"] + 2 * digit, starts["1,235"] + 4 * digit + comma]
    assert max(points) - min(points) < 0.1
    assert re.findall(r"selectfont ([\d.]+)", Path("runs/tables/1-brief.tex").read_text()) == ["0.0300"]


@needs_tex
def test_the_latex_compiles_and_reads_as_typed(hstar):
    legible = ["<script>", "=1+1", "50%a&b", "[red]", "*a|b", "$x#{}\\", "a--b", "it'\"s"]
    codes = [*range(1, 0x250), *range(0x370, 0x410), 0x540D, 0x1F600]
    everything = " ".join(map(chr, codes))
    for number, text in enumerate([*legible, *TEXTS]):
        fake_run(str(number), text, [(4, 4, 10 + number)], count=1, command=everything)
    hstar("report")
    for name in ("report", paper("1-brief")):
        assert set(legible) <= set(compiled(name, "-layout").split())


def test_a_heuristic_has_one_colour_and_its_own_look_in_grey(sweep, hstar, figures):
    for label in ("pdb", "zero"):
        fake_run(label, label, [(4, 4, 10), (5, 5, 20), (None, 1, 30)][label == "zero" :], domain="another")
    hstar("report threads=1")
    colours, markers = defaultdict(set), defaultdict(set)
    for line in (line for figure in figures for axes in figure.axes for line in axes.lines if line.get_gid()):
        colours[line.get_gid()].add(line.get_color())
        markers[line.get_gid()].add(line.get_marker())
    for looks in (colours, markers):
        assert len(set().union(*looks.values())) == len(looks) == 4
    *_, depth, quality, seconds, expanded, scatter = figures
    for figure in (depth, seconds, expanded, scatter):
        assert [axes.get_title() for axes in figure.axes[:2]] == [
            "weight 1, batch size 1",
            "weight 1, batch size 100",
        ]
    assert [axes.get_title() for axes in quality.axes[::2]] == ["batch size 1", "batch size 100"]
    times = [line.get_xdata()[0] for line in quality.axes[1].lines if line.get_gid() == "pdb"]
    assert times == pytest.approx([2.665]) and "mean seconds" in [text.get_text() for text in quality.texts]
    assert scatter.axes[0].lines[0].get_xydata()[:2].round().tolist() == [[100, 25], [137, 34]]


def test_no_text_is_small_or_on_a_point_or_cut_off_at_the_width_of_a_column(sweep, hstar, figures):
    hstar("report threads=1", f"table.names.pdb={'a long name ' * 6}")
    for figure in figures:
        FigureCanvasAgg(figure).draw()
        assert figure.get_figwidth() <= 3.3
        marks = [
            axes.transData.transform(line.get_xydata())
            for axes in figure.axes
            for line in axes.lines
            if line.get_gid()
        ]
        boxes = [text.get_window_extent() for text in figure.texts]
        assert not any(box.count_contains(points) for box in boxes for points in marks)
        ticks = [text for axes in figure.axes for text in axes.get_xticklabels() if axes.xaxis.get_visible()]
        titles = [axes.title for axes in figure.axes]
        for text in (
            *figure.texts,
            *titles,
            *ticks,
            *(t for each in figure.legends for t in each.findobj(Text)),
        ):
            box = text.get_window_extent()
            assert not text.get_text() or (
                text.get_fontsize() >= 6 and figure.bbox.count_contains(box.corners()) == 4
            )


def test_short_times_are_drawn_in_milliseconds(hstar, figures):
    for label, nodes in [("a", 10), ("b", 30)]:
        fake_run(label, label, [(4, 4, nodes), (5, 5, 2 * nodes)], count=2)
    hstar("report threads=1")
    _, quality, coverage, *_ = figures
    for figure, ends in [(quality, [150, 450]), (coverage, [600, 600])]:
        found = sorted(line.get_xdata()[-1] for line in figure.axes[-1].lines if line.get_gid())
        assert found == pytest.approx(ends) and any("milliseconds" in t.get_text() for t in figure.texts)


def test_the_diagonal_of_a_scatter_is_where_both_are_equal(hstar, figures):
    for label in "ab":  # a tick falls just outside them
        fake_run(label, label, [(4, 4, 1050), (5, 5, 90_000)], count=2)
    hstar("report threads=1")
    [axes] = list(figures)[-1].axes
    assert axes.get_xlim() == axes.get_ylim()


def test_learning_curves_have_a_band_over_the_seeds(hstar, figures, markdown_tables):
    tiny = "model.width=128 model.hidden=16 model.batch_size=512 model.calibrate=false threads=1"
    hstar(f"train,report -m {tiny} seed=0,1 train.steps=10,20 out=runs")
    ends = [
        EventAccumulator(str(folder)).Reload().Scalars("validation/mean_absolute_error")[-1].value
        for folder in Path("runs").glob("*steps=20")
    ]
    [errors, _] = next(iter(figures)).axes
    line = next(line for line in errors.lines if line.get_gid() == "learned (train steps 20)")
    assert line.get_xydata()[-1] == pytest.approx([20, sum(ends) / 2])
    band = errors.collections[errors.lines.index(line)].get_paths()[0].vertices
    assert sorted(set(band[band[:, 0] == 20, 1])) == pytest.approx(sorted(ends))
    assert [row[1] for row in markdown_tables()["Training: 3x3 tiles (blank_last)"]] == ["Seeds", "2", "2"]


def test_curves_of_seeds_are_compared_only_where_all_have_a_value():
    steps, values = aligned([pd.Series([0.0, 10], [0, 100]), pd.Series([4.0, 4], [20, 200])])
    assert (steps[0], steps[-1]) == (20, 100) and values[:, [0, -1]].tolist() == [[2, 10], [4, 4]]
