"""Every command and Python example of README.md and docs/ is run, page by page, under `budgets.py`.

These are not run as typed:

| Example | What is done |
|---|---|
| `make` | Its targets are planned with `--dry-run`. CI runs `make test` |
| `tensorboard` | Its own parser reads the arguments, and the folder must hold events |
| `torchrun` | Its own parser reads the arguments; the command runs in one process (see test_torchrun.py) |
| A launcher | Its keys are composed, and the jobs run in this process (see test_launchers.py) |
| `hstar fetch`; `hstar bench` | All but the download; all but the timed process (see test_reproduce.py) |
| A long experiment | Some of its steps. test_reproduce.py composes them all |
| A stage named without keys | Its `--help` |
"""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from experiments.cli import run
from experiments.cli.command import Command
from experiments.stages import reproduce
from experiments.stages.catalogue import STAGES
from experiments.sweeps.launchers import Launcher
from tests.experiments.budgets import BOARDS, LEVELS, TURNS, small
from tests.manual import PAGES, ROOT, examples, saved

_LEVEL = "\n".join(["#" * 10, "#@ $ .   #", *["#        #"] * 7, "#" * 10]) + "\n"
_TOUR = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\n4 0 4\n"
# What the reader is taken to have.
FILES = {
    **dict.fromkeys([LEVELS, "one-level.xsb"], _LEVEL),
    **dict.fromkeys(["gr17.tsp", "att48.tsp"], _TOUR),
    TURNS: "state,optimal\nR,1\nR U,2\n",
    BOARDS: "state,optimal\n8 6 7 2 5 4 3 0 1,31\n1 2 3 4 5 6 7 0 8,1\n",
    "den312d.map": "type octile\nheight 16\nwidth 16\nmap\n" + ("." * 16 + "\n") * 16,
    "den312d.map.scen": "version 1\n0\tden312d.map\t16\t16\t0\t0\t3\t0\t3\n",
    "roads.csv": "from,to,cost\nS,A,4\nA,G,1\n",
    "places.csv": "node,x,y\nS,0,0\nA,1,0\nG,2,0\n",
    "USA-road-d.NY.gr.gz": "p sp 3 3\na 2 1 4\na 3 2 1\na 1 3 1\n",
}
PLACEHOLDERS = {
    "N": "5",
    "NAME": "gr17",
    "FILE": BOARDS,
    "DOMAIN": "puzzle8",
    "WIDTH": "128",
    "STEPS": "9",
}
# Of an experiment: other domains than the two smallest tile puzzles, and all of the ablation but two rows.
_LEFT_OUT = re.compile(r"puzzle[234]\d|cube|sokoban|lightsout|pancake|(?!default-0|whitened-0)\w+-\d/")
# What a page says that its examples leave: a pattern of files, and how many rows each has.
PROMISED = {
    "docs/sweeps.md": {
        "runs/weights/summary.csv": [6],
        "runs/chain/*/results.csv": [4] * 12,
        "runs/shards/*/results.csv": [1] * 4,
        "runs/cluster/*/results.csv": [4] * 3,
    },
    "docs/own-domain.md": {"topspin/compared/summary.csv": [4], "topspin/pdb/results.csv": [4]},
}


@pytest.fixture(scope="module")
def reproduced():
    """Several pages quote the same experiment, which is run for the first."""
    return set()


@pytest.fixture
def reader(hstar, store, monkeypatch, no_figures):
    """In a folder with the reader's files, where every stage has a small budget."""
    for name, text in FILES.items():
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("distances", "pdb", "train", "evaluate", "solve", "exhibit"):
        stage = import_module(f"experiments.stages.{name}")
        monkeypatch.setattr(stage, "run", lambda config, whole=stage.run: whole(small(config)))
    every_step = reproduce.expand
    monkeypatch.setattr(
        reproduce,
        "expand",
        lambda *given: [s for s in every_step(*given) if not _LEFT_OUT.match(s.name)] or every_step(*given),
    )
    monkeypatch.setattr("experiments.stages.fetch.download", lambda source, folder: folder / source["file"])
    monkeypatch.setattr("experiments.stages.bench._time", lambda *_: {"unit": "none", "wall_seconds": 0})
    monkeypatch.setattr("experiments.config.loader.user_cache_path", lambda _: store.parent / "manual")
    monkeypatch.setenv("XDG_CACHE_HOME", str(store.parent))
    monkeypatch.syspath_prepend(".")
    yield
    sys.modules.pop("net", None)


def _hstar(stage, *words):
    if stage == "<stage>" or any("..." in word for word in words):
        return  # a synopsis
    if not words or "--help" in words:
        with pytest.raises(SystemExit, match="0"):
            run([stage, "--help"])
        return
    if own := [word for word in words if word.startswith("hydra")]:
        Launcher(Command(["solve"], own, {}).settings)
    assert run([stage, *(word for word in words if word not in own)]) == 0


def _make(*words):
    subprocess.run(["make", "--dry-run", words[0]], cwd=ROOT, check=True, capture_output=True)


def _tensorboard(*words):
    from tensorboard.program import TensorBoard

    (board := TensorBoard()).configure(["tensorboard", *words])
    assert any(Path(board.flags.logdir).rglob("events.out.tfevents.*"))


def _torchrun(*words):
    from torch.distributed.run import parse_args

    arguments = parse_args(words)
    assert arguments.no_python and arguments.training_script == "hstar"
    _hstar(*arguments.training_script_args)


def _python(code, scope):
    """A line that ends in a comment such as `# 31.0` must give that."""
    exec(re.sub(r"(?<=steps=)\d+", "40", code), scope)
    for expression, value in re.findall(r"^(?:print)?(\S.*\S)  # ((?:\w+ )?[\d. ]+)$", code, re.MULTILINE):
        found = eval(expression, scope)
        assert " ".join(map(str, found if isinstance(found, tuple) else [found])) == value


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, reader, reproduced, table):
    for name, text in saved(page).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    scope, programs = {}, {"hstar": _hstar, "make": _make, "tensorboard": _tensorboard, "torchrun": _torchrun}
    for kind, text in dict.fromkeys(examples(page)):
        print(f"\n>>> {text}")
        if kind == "python":
            _python(text, scope)
        elif kind == "command":
            typed = re.sub(r"(?<==)[A-Z]+\b", lambda match: PLACEHOLDERS.get(match[0], match[0]), text)
            program, *words = shlex.split(re.sub(r"  # .*|(?<==)<.*?>", "", typed))
            if text not in reproduced:
                programs[program](*words)
            if words[0] == "reproduce":
                reproduced.add(text)
    for pattern, rows in PROMISED.get(page, {}).items():
        assert [len(table(path)) for path in Path().glob(pattern)] == rows
    assert all(
        row["cost"] == row["lower_bound"] for f in Path().glob("topspin/pdb/r*.csv") for row in table(f)
    )


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", (ROOT / page).read_text("utf-8")):
        name, _, anchor = target.partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], target


def test_the_reference_names_every_stage_key_and_option():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    options = (
        p.stem for g in ("domain", "heuristic", "search", "experiment") for p in ROOT.glob(f"conf/{g}/*.yaml")
    )
    keys = (word for name, stage in STAGES.items() for word in (name, *stage.keys))
    assert [word for word in (*keys, *options) if f"`{word}" not in page] == []
