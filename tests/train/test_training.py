import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from heuristics.formulas import manhattan
from heuristics.learned import learned
from heuristics.networks.model import load_model
from heuristics.networks.resnet import ResNet
from heuristics.networks.small.centring import Centring
from heuristics.networks.small.network import Small
from search.domains.graph import Graph
from search.domains.tiles import Tiles
from search.domains.tsp import PlanarTsp
from search.errors import InputError
from search.expansion import to_rows
from search.heuristic import Heuristic
from tests.oracle import graph_distances, slide, tile_distances
from tests.train.parts import TINY, oracle
from train import loop
from train.calibration import calibrate, fit_curve
from train.checkpoint import read_checkpoint
from train.loop import train
from train.optimizers import whitened
from train.recipe import Recipe
from train.run.best import Best
from train.run.folder import CHECKPOINT
from train.run.learner import Learner
from train.settings import TrainSettings
from train.targets import exact, limited_horizon, value_iteration

PUZZLE = Tiles(3, 3)


def curve(folder, name):
    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    return {event.step: event.value for event in events.Scalars(name)}


def test_value_iteration_learns_a_small_space_and_says_so(tmp_path):
    domain, lines = Tiles(2, 3), []
    settings = TrainSettings(steps=1500)
    folder = train(
        domain,
        tmp_path,
        settings=settings,
        recipe=Recipe(model=TINY),
        truth=oracle(domain),
        progress=lines.append,
    )
    states = np.array(list(tile_distances(2, 3)))
    assert abs(learned(domain, folder)(states) - oracle(domain)(states)).mean() < 0.3
    errors = curve(tmp_path, "validation/mean_absolute_error")
    assert errors.keys() == curve(tmp_path, "train/loss").keys() and len(errors) == len(lines)
    assert errors[1500] < 0.5 and curve(tmp_path, "validation/greedy_solve_rate")[1500] > 0.99


def test_action_outputs_learn_the_best_move(tmp_path):
    domain, distances = Tiles(2, 3), tile_distances(2, 3)
    folder = train(
        domain, tmp_path, settings=TrainSettings(steps=800), recipe=Recipe(model=partial(TINY, actions=True))
    )
    states = [state for state, distance in distances.items() if distance]
    values = learned(domain, folder).action_values(to_rows(domain, np.array(states)))
    children = np.array([[distances.get(slide(s, 3, move), np.inf) for move in "ULRD"] for s in states])
    chosen = np.where(np.isfinite(children), values, np.inf).argmin(axis=1)
    assert (children[np.arange(len(states)), chosen] == children.min(axis=1)).mean() > 0.97


def test_tied_weights_value_a_board_and_its_mirror_image_alike(tmp_path):
    model = partial(Small, batch_size=512, calibrate=False)
    recipe = Recipe(model=model, optimizer=partial(whitened, rank=7))  # which does not treat twins alike
    folder = train(PUZZLE, tmp_path, settings=TrainSettings(steps=200), recipe=recipe, truth=oracle(PUZZLE))
    heuristic, states = learned(PUZZLE, folder), PUZZLE.random_states(200, np.random.default_rng(0))
    excess = heuristic(states) - manhattan(PUZZLE)(states)
    assert abs(heuristic(states) - heuristic(PUZZLE.mirror(states))).max() < 0.1 < excess.std()


def test_a_centred_step_moves_the_mean_sum_only_by_its_bias():
    rng, table, bias = np.random.default_rng(0), torch.zeros(81, 5), torch.zeros(5)
    states, centring = PUZZLE.random_states(500, rng), Centring(81)
    inputs = torch.nn.functional.one_hot(torch.from_numpy(states).long(), 9).flatten(1).float()
    slopes, centred = torch.from_numpy(rng.random((500, 5), np.float32)), inputs - inputs.mean(dim=0)
    table.grad, bias.grad = inputs.T @ slopes, slopes.sum(dim=0)
    centring.observe(states)
    with centring.update(table, bias):
        table -= table.grad
    torch.testing.assert_close(inputs @ table + bias, -centred @ centred.T @ slopes, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("unit", "target"), [(1, value_iteration), (1e-7, value_iteration), (1, limited_horizon)]
)
def test_a_directed_weighted_graph_with_a_dead_end_is_learned(unit, target, tmp_path):
    edges = [(f"n{i}", f"n{i - 1}", 10.0 * i) for i in range(1, 8)] + [("n7", "n2", 5.0), ("n5", "trap", 1.0)]
    graph, distances = (
        Graph([(a, b, cost * unit) for a, b, cost in edges], "n0"),
        graph_distances(edges, "n0"),
    )
    folder = train(
        graph, tmp_path, settings=TrainSettings(steps=800), recipe=Recipe(model=TINY, target=target)
    )
    values = learned(graph, folder)(np.array([graph.parse(node) for node in distances]))
    assert values / unit == pytest.approx(list(distances.values()), abs=12)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_broken_run_goes_on_to_the_same_weights(threads, tmp_path, monkeypatch):
    options = {
        "settings": TrainSettings(steps=61, checkpoint_seconds=1e-9),
        "recipe": Recipe(model=TINY),
        "threads": threads,
    }
    whole = train(PUZZLE, tmp_path / "whole", **options)
    run_round = loop.run_round

    def break_at_32(training, *arguments):
        if training.step == 32:
            raise KeyboardInterrupt
        return run_round(training, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "run_round", break_at_32)
        train(PUZZLE, tmp_path / "broken", **options)
    lines = []
    resumed = train(PUZZLE, tmp_path / "broken", progress=lines.append, **options)
    assert "step 32" in lines[0]
    assert (resumed / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
    manifests = [json.loads((folder / "manifest.json").read_text()) for folder in (resumed, whole)]
    assert manifests[0]["calibration"] == manifests[1]["calibration"] and manifests[0]["steps"] == 61


def test_stored_work_is_neither_overwritten_nor_trusted_when_damaged(tmp_path):
    options = {"settings": TrainSettings(steps=8), "recipe": Recipe(model=TINY), "truth": oracle(PUZZLE)}
    manifest = train(PUZZLE, tmp_path, **options) / "manifest.json"
    before = manifest.read_bytes()
    train(PUZZLE, tmp_path, **options)
    with pytest.raises(InputError, match="seed was 0, is 1"):
        train(PUZZLE, tmp_path, seed=1, **options)
    checkpoint = tmp_path / CHECKPOINT
    for damaged in (checkpoint.read_bytes()[:-4] + b"oops", b"oops"):
        checkpoint.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            train(PUZZLE, tmp_path, **options)
    checkpoint.unlink()
    with pytest.raises(InputError, match="already holds a model"):
        train(PUZZLE, tmp_path, seed=1, **options)
    assert manifest.read_bytes() == before


@pytest.mark.parametrize("rate", [30, 1e30])
def test_a_diverged_run_stops_and_keeps_a_good_checkpoint(rate, tmp_path):
    model = partial(Small, width=128, hidden=16, batch_size=512, learning_rate=rate)
    settings = TrainSettings(steps=500, checkpoint_seconds=1e-9)
    with pytest.raises(InputError, match="diverged"):
        train(PUZZLE, tmp_path, settings=settings, recipe=Recipe(model=model), truth=oracle(PUZZLE))
    groups, _ = read_checkpoint(tmp_path / CHECKPOINT)
    assert all(np.isfinite(array).all() for array in groups["learner"].values())
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("best", "latest", "worse"), [(0.19, 0.01, True), (0.9, 0.6, True), (0.56, 0.44, False), (0.05, 0, False)]
)
def test_a_decline_is_a_large_fall_that_noise_cannot_explain(best, latest, worse):
    assert Best(256, best, latest).beats_latest == worse


def test_a_run_that_declines_saves_its_best_network_even_if_it_is_broken(tmp_path, monkeypatch):
    domain, run_round, lines = Tiles(2, 3), loop.run_round, []
    model = partial(TINY, decay=1.0)  # so that the shorter run is the start of the longer

    def run(name, steps):
        settings = TrainSettings(steps=steps)
        return train(
            domain, tmp_path / name, settings=settings, recipe=Recipe(model=model), progress=lines.append
        )

    def forget(training, *arguments):
        run_round(training, *arguments)
        training.learner.module.last.weight.data *= training.step <= 256

    monkeypatch.setattr(loop, "run_round", forget)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("train.run.session.calibrate", lambda *_: 1 / 0)
        run("long", 264)
    long, short = load_model(run("long", 264)), load_model(run("short", 256))
    assert (long.facts["steps"], long.facts["kept_step"]) == (264, 256)
    assert long.facts["sha256"] == short.facts["sha256"]
    assert sum("the network of step 256" in line for line in lines) == 2


@pytest.mark.parametrize(("threshold", "learns"), [(None, True), (1e-9, False)])
def test_the_resnet_learns_only_while_its_target_is_renewed(threshold, learns, tmp_path):
    model, lines = (
        partial(ResNet, width=64, hidden=32, blocks=1, batch_size=256, learning_rate=0.003, decay=0.999),
        [],
    )
    target = partial(value_iteration, search_share=0, refresh_steps=16, refresh_loss=threshold)
    options = {
        "recipe": Recipe(model=model, target=target),
        "truth": oracle(PUZZLE),
        "progress": lines.append,
    }
    folder = train(PUZZLE, tmp_path, settings=TrainSettings(steps=600), **options)
    states = PUZZLE.random_states(300, np.random.default_rng(0))
    assert (abs(learned(PUZZLE, folder)(states) - oracle(PUZZLE)(states)).mean() < 4) == learns
    assert ("has not been renewed since step 0" in lines[-1]) != learns


def test_calibration_undoes_a_stretch():
    truth, rng = oracle(PUZZLE), np.random.default_rng(0)
    stretched = Heuristic("stretched", PUZZLE, function=lambda states: 1.5 * truth(states))
    with ThreadPoolExecutor(1) as pool:
        fitted = calibrate(PUZZLE, stretched, 50_000, rng, pool, seconds=np.inf)
    assert np.diff(fitted.curve) / fitted.spacing == pytest.approx(2 / 3)


def test_a_known_mean_distance_calibrates_without_a_search():
    domain, truth, rng = Tiles(3, 3), oracle(PUZZLE), np.random.default_rng(0)
    domain.mean_distance = np.mean(list(tile_distances(3, 3).values()))
    stretched = Heuristic("stretched", domain, function=lambda states: 1.5 * truth(states))
    fitted = calibrate(domain, stretched, 0, rng, None, seconds=0)
    assert np.diff(fitted.curve) / fitted.spacing == pytest.approx(2 / 3, abs=0.005) and fitted.margin < 0.2


def test_calibration_ignores_strays_and_its_margin_covers_the_noise():
    rng = np.random.default_rng(0)
    costs = rng.uniform(0, 50, 4000)
    values = np.maximum(1.2 * costs + rng.normal(size=4000), 0)
    fitted = fit_curve(values, costs + 300 * (rng.random(4000) < 0.02))
    errors = np.interp(values, np.arange(9) * fitted.spacing, fitted.curve) - costs
    assert abs(errors.mean()) < 0.1 and 0 < (errors > fitted.margin).mean() < 0.01


def test_impossible_settings_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"train\.seconds"):
        TrainSettings(seconds=0)
    with pytest.raises(InputError, match="128 divides"):
        Small(width=100)
    for key, value in (("decay", 2), ("batch_size", 1)):
        with pytest.raises(InputError, match=rf"model\.{key} "):
            ResNet(**{key: value})
    with pytest.raises(InputError, match="exact distances"):
        train(PUZZLE, tmp_path, recipe=Recipe(target=exact))
    with pytest.raises(InputError, match="no one goal"):
        train(PlanarTsp(9), tmp_path)
    with pytest.raises(InputError, match=r"lower model\.width"):
        train(PUZZLE, tmp_path, recipe=Recipe(model=partial(Small, width=2**30)))
    with pytest.raises(InputError, match="cpu, cuda"):
        train(PUZZLE, tmp_path, device="tpu")
    with pytest.raises(InputError, match="beyond the limit"):
        train(PUZZLE, tmp_path, recipe=Recipe(model=partial(Small, width=2**25)))


def test_the_clock_ends_a_round_early_and_leaves_set_up_out(tmp_path, monkeypatch):
    now = [0.0]

    def lasting(seconds, function):
        return lambda *arguments: now.append(now[-1] + seconds) or function(*arguments)

    monkeypatch.setattr("time.perf_counter", lambda: now[-1])
    monkeypatch.setattr(Learner, "step", lasting(1, Learner.step))
    monkeypatch.setattr(Learner, "__init__", lasting(50, Learner.__init__))
    settings, model = TrainSettings(seconds=2.5), partial(TINY, calibrate=False)
    facts = load_model(
        train(PUZZLE, tmp_path, settings=settings, recipe=Recipe(model=model), truth=oracle(PUZZLE))
    ).facts
    assert (facts["steps"], facts["seconds"], facts["compile_seconds"]) == (3, 3, 101)  # with the trial's
