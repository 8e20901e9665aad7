"""The Python API against the command line, and what happens when a user's network changes."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from experiments.api import Lab
from heuristics.learned import learned
from heuristics.networks.model import load_model
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.manual import examples, saved
from tests.oracle import tile_distances

NETWORK = saved("docs/python-api.md")["net.py"]
TRAIN = "train threads=1 train.steps=8 model.batch_size=64 model.calibrate=false model.module=net.py out=net"
SOLVE = "solve heuristic.model=net/model state=1,2,3,4,5,6,7,0,8"


@pytest.fixture
def lab(hstar, store, monkeypatch):
    """In an empty folder, whose modules are forgotten afterwards."""
    monkeypatch.syspath_prepend(".")
    Path("net.py").write_text(NETWORK)
    yield partial(Lab, store=store, threads=1)
    sys.modules.pop("net", None)


def test_calls_give_what_the_command_line_does(lab, hstar, table):
    from net import make_network

    eight, distances = lab("puzzle8", seed=1, instances="random:10"), tile_distances(3, 3)
    optimal, plain = eight.solve(heuristic="pdb"), eight.solve(heuristic="manhattan", search={"weight": 1})
    truth = [distances[tuple(map(int, state.split()))] for state in optimal.state]
    assert optimal.cost.tolist() == plain.cost.tolist() == truth
    assert optimal.attrs["folder"] in hstar("solve seed=1 threads=1 heuristic=pdb instances=random:10")
    weighted = eight.solve(heuristic="manhattan", search={"weight": 2})
    hstar("solve seed=1 threads=1 heuristic=manhattan search.weight=2 instances=random:10 out=typed")
    assert [int(row["generated"]) for row in table("typed/results.csv")] == weighted.generated.tolist()
    assert (eight.solve(heuristic={"model": eight.train(steps=40)}).cost >= truth).all()

    model = eight.train(model={"module": make_network, "options": {"units": 128}}, steps=24)
    assert (eight.solve(heuristic={"model": model, "module": make_network}).cost >= truth).all()
    hstar("train seed=1 threads=1 model.module=net.py model.options.units=128 train.steps=24 out=net")
    assert Path("net/model/model.safetensors").read_bytes() == (model / "model.safetensors").read_bytes()


def test_the_first_example_has_at_most_ten_lines():
    first = next(text for kind, text in examples("docs/python-api.md") if kind == "python")
    assert len(first.splitlines()) <= 10


def test_a_domain_object_and_the_other_calls(lab):
    stacks = lab(Pancake(7))
    assert stacks.distances().states.tolist() == [1, 6, 30, 149, 543, 1357, 1903, 1016, 35]
    assert stacks.evaluate(heuristic="gap", seed=np.int64(2)).overestimate_rate.tolist() == [0]
    assert lab({"name": "pancake", "size": 7}).heuristic()([[6, 5, 4, 3, 2, 1, 0]]).tolist() == [1]
    Path("g.csv").write_text("from,to,cost\nNA,007,2\n=1,NA,1\n")
    graph = lab({"name": "graph", "file": Path("g.csv"), "goal": "007"})
    rows = [graph.solve(state=node)[["state", "moves", "cost"]].values.tolist() for node in ("NA", "=1")]
    assert rows == [[["NA", "007", 2]], [["=1", "NA 007", 3]]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lab: lab("puzle8"), "did you mean puzzle8"),
        (lambda lab: lab(sed=1), "did you mean seed"),
        (lambda lab: lab().solve(instance="random:1"), "did you mean instances"),
        (lambda lab: lab().train(model=torch.nn.ReLU()), 'give model={"module"'),
        (lambda lab: lab().train(model={"module": "net.py", "width": 9}), "model.module, model.width"),
        (lambda lab: lab().train(model={"module": "net.py", "options": {"unit": 9}}), "argument 'unit'"),
        (lambda lab: lab().train(model={"module": "nets.py"}), "nets.py is not a Python file"),
        (lambda lab: lab().train(model={"module": torch.nn.Embedding(9, 2)}), r"shape \(16, 9, 2\)"),
    ],
)
def test_bad_input_names_its_cause(lab, call, message):
    with pytest.raises(InputError, match=message):
        call(lab)


def test_a_model_runs_only_the_code_that_is_named_and_only_if_it_is_the_same(lab, hstar, attempt):
    hstar(TRAIN)
    Path("net.py").write_text(NETWORK + "RAN = open('ran', 'w').close()  # and a comment\n")
    assert "give its code as heuristic.module" in attempt(SOLVE).err and not Path("ran").exists()
    assert "moves: R\n" in hstar(SOLVE, "heuristic.module=net.py") and "had finished" in attempt(TRAIN).err
    states, load = Tiles(3, 3).random_states(9, np.random.default_rng(0)), partial(learned, module="net.py")
    turned = load(Tiles(3, 3, "blank_first"), "net/model")((9 - states[:, ::-1]) % 9)
    assert turned.tolist() == load(Tiles(3, 3), "net/model")(states).tolist()
    for old, new, cause in [
        ("ReLU", "Tanh", "gives other values"),
        ("units=64", "units=65", "other names or shapes"),
        ("nn.Flatten", "nn.Flaten", "net.py, line 7: AttributeError"),
    ]:
        Path("net.py").write_text(NETWORK.replace(old, new))
        assert cause in attempt(SOLVE, "heuristic.module=net.py").err
        assert re.search("the code of model=own has changed|line 7", attempt(TRAIN).err)


def test_a_ready_made_module_is_copied_and_counts_by_its_weights(lab):
    layers = torch.nn.Embedding(9, 2), torch.nn.Flatten(), torch.nn.Linear(18, 1)
    network = torch.nn.Sequential(*layers)
    keys, before = {"module": network, "batch_size": 64, "calibrate": False}, layers[2].bias.item()
    first = lab().train(model=keys, steps=8)
    assert layers[2].bias.item() == before and lab().train(model=keys, steps=8) == first
    assert load_model(first).tensors["2.bias"].item() == pytest.approx(before, abs=0.01)
    layers[2].bias.data += 1
    assert lab().train(model=keys, steps=8) != first


def test_a_run_is_named_by_what_differs_and_found_again_by_any_command(hstar, attempt):
    command = "train threads=1 train.steps=8 model.width=128 model.hidden=16 model.calibrate=false"
    hstar(f"{command} -m seed=1,2")
    assert "had finished" in attempt(f"{command} seed=2").err
    names = sorted(path.parent.name[:-9] for path in Path("runs/train").glob("*/model"))
    assert names == ["puzzle8-seed=1", "puzzle8-seed=2"]


def test_the_api_imports_no_torch():
    program = "import sys, experiments.api, experiments.stages.solve; print({'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
