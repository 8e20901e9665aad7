"""What only a real NVIDIA GPU can show. Without one, all of it is skipped."""

import csv
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch

from experiments.cli import run
from heuristics.deepcubea import deepcubea
from heuristics.learned import learned
from search.domains.tiles import Tiles
from tests.heuristics.test_deepcubea import saved
from tests.oracle import tile_distances
from tests.train.parts import NETWORKS
from train.loop import train
from train.losses import ranking
from train.optimizers import whitened
from train.recipe import Recipe
from train.settings import TrainSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
PUZZLE, DISTANCES = Tiles(3, 3), tile_distances(3, 3)
RESNET = "model=resnet model.width=256 model.hidden=128 model.blocks=1 model.batch_size=1000 device=cuda"


def test_the_check_passes(tmp_path, capsys):
    run(["check", "device=cuda", "train.steps=8", "threads=2", f"store={tmp_path}"])
    assert "device=cuda works" in capsys.readouterr().out


def test_a_resnet_learns_the_distances_and_goes_on_from_the_cpu(tmp_path):
    model = partial(NETWORKS["resnet"], width=512, hidden=256, blocks=1, batch_size=2000, residual=False)
    recipe = Recipe(model=model, loss=ranking, optimizer=partial(whitened, rank=8))
    for steps, device in (8, "cpu"), (1500, "cuda"):
        folder = train(PUZZLE, tmp_path, settings=TrainSettings(steps=steps), recipe=recipe, device=device)
    states = PUZZLE.random_states(2000, np.random.default_rng(0))
    true = [DISTANCES[tuple(state)] for state in states.tolist()]
    on_gpu, on_cpu = (learned(PUZZLE, folder, device=device)(states) for device in ("cuda", "cpu"))
    assert np.corrcoef(on_gpu, true)[0, 1] > 0.8 and abs(on_gpu - on_cpu).mean() < 0.2


def test_deepcubeas_network_gives_the_cpus_values(tmp_path):
    states, path = PUZZLE.random_states(500, np.random.default_rng(0)), saved(tmp_path, 81)
    on_gpu, on_cpu = (deepcubea(PUZZLE, path, device=device)(states) for device in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, rel=1e-4)


def test_the_jobs_of_a_sweep_share_the_gpu_and_their_threads_take_turns(tmp_path):
    sweep = "train,solve -m hydra/launcher=joblib hydra.launcher.n_jobs=2 seed=0,1 threads=3 train.steps=100"
    keys = f"{RESNET} instances=random:12 out={tmp_path}/runs store={tmp_path}/store"
    subprocess.run([sys.executable, "-m", "experiments.cli", *f"{sweep} {keys}".split()], check=True)
    files = list(tmp_path.rglob("results.csv"))
    rows = [row for file in files for row in csv.DictReader(file.read_text().splitlines())]
    assert len(files) == 2 and [row["status"] for row in rows] == ["solved"] * 24
