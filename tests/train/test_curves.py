import sys

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.plugins.hparams.metadata import SESSION_START_INFO_TAG, parse_session_start_info_plugin_data

from search.domains.tiles import Tiles
from search.expansion import to_rows
from search.heuristic import Heuristic
from tests.oracle import tile_distances
from tests.train.events import logged
from train.curves import Curves, write_settings
from train.curves.picture import h_against_distance
from train.searches.beams import look_ahead
from train.validation import Validation

PUZZLE = Tiles(2, 3)


def times_truth(factor):
    distances = tile_distances(2, 3)
    return Heuristic("h", PUZZLE, function=lambda rows: [factor * distances[tuple(s)] for s in rows.tolist()])


def test_the_curves_of_a_heuristic_that_reads_half_too_high(tmp_path):
    truth = times_truth(1)
    curves = Curves(tmp_path, 0, {}, validation := Validation(PUZZLE, truth), lambda: 0.0)
    curves.validate("validation", 7, times_truth(1.5), details=True)
    values = {tag: points[0][1] for tag, points in logged(tmp_path).items()}
    distances = truth(validation.states)
    bands = [[*tag.rpartition(": ")[2].split(" to "), tag] for tag in values if "by_distance" in tag]
    assert [(low, high) for low, high, _ in bands] == [("0", "5"), ("6", "10"), ("11", "15"), ("16", "21")]
    for low, high, tag in bands:
        inside = distances[(distances >= int(low)) & (distances <= int(high))]
        assert values[tag].simple_value == pytest.approx(inside.mean() / 2)
    histogram = values["validation/errors"].histo
    assert (histogram.num, histogram.max, histogram.sum) == (1000, 10.5, distances.sum() / 2)
    optimum = truth(PUZZLE.random_states(32, np.random.default_rng(1))).mean()
    length, rate, nodes = (
        values[f"validation/search_{n}"].simple_value for n in ("length", "solve_rate", "nodes")
    )
    assert (length, rate) == (optimum, 1) and optimum < nodes < 16 * optimum
    assert values["validation/h_against_distance"].image.encoded_image_string.startswith(b"\x89PNG")


def test_the_costly_figures_keep_to_their_share_of_the_time(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(Validation, "search", lambda *_: now.append(now[-1] + 1) or {"search_nodes": 1})
    curves = Curves(tmp_path, 0, {}, Validation(PUZZLE, times_truth(1)), lambda: now[-1])
    for step in range(1, 11):
        now.append(now[-1] + 10)
        curves.validate("validation", step, times_truth(1), details=step == 9 or None)
    assert [step for step, _ in logged(tmp_path)["validation/search_nodes"]] == [1, 5, 9]


def test_the_picture_puts_overestimates_above_the_diagonal():
    for distance, h in ((1.0, 9.0), (9.0, 1.0)):
        picture = h_against_distance(np.array([distance]), np.array([h]))[34:].astype(int)
        rows, columns = np.nonzero(picture[..., 2] > picture[..., 0] + 20)
        assert (rows.max() < 60, columns.max() < 150) == (h > distance, h > distance)


def test_hparams_are_those_of_the_latest_command(tmp_path):
    for steps in (10, 20):
        write_settings(tmp_path, {"train.steps": steps, "train.seconds": None, "model.options.depth": 2})
    [(_, value)] = logged(tmp_path)[SESSION_START_INFO_TAG]
    hparams = parse_session_start_info_plugin_data(value.metadata.plugin_data.content).hparams
    assert (
        set(hparams) == {"train.steps", "model.options.depth"} and hparams["train.steps"].number_value == 20
    )


def test_a_search_that_gets_no_nearer_gives_up():
    flat = Heuristic("flat", PUZZLE, function=lambda rows: np.ones(len(rows)))
    rows = to_rows(PUZZLE, np.array([[2, 1, 3, 4, 5, 0]]))  # unsolvable
    assert look_ahead(PUZZLE, flat, rows, 1000, 1, patience=8).expanded == 9
    far = np.array([state for state, distance in tile_distances(2, 3).items() if distance == 21])
    assert look_ahead(PUZZLE, times_truth(1), to_rows(PUZZLE, far), 1000, 1, patience=2).found.tolist() == [
        21
    ]


def test_tensorboards_own_reader_drops_what_followed_the_checkpoint(tmp_path):
    validation, reader = Validation(PUZZLE, times_truth(1)), EventAccumulator(str(tmp_path))
    write_settings(tmp_path, {"seed": 0})
    curves = Curves(tmp_path, 0, {}, validation, lambda: 0.0)
    curves.add(8, {"loss": 1.0})
    sizes = curves.sizes()
    curves.add(16, {"loss": 2.0})
    reader.Reload()
    Curves(tmp_path, 8, sizes, validation, lambda: 0.0).add(12, {"loss": 3.0})
    for each in (reader, EventAccumulator(str(tmp_path))):
        assert [point.step for point in each.Reload().Tensors("loss")] == [8, 12]


def test_a_runs_name_and_settings_stay_as_typed(tmp_path):
    write_settings(out := tmp_path / (text := "<script>=1+1 50%_a&b [red] *é*"), {"domain": text})
    Curves(out, 0, {}, Validation(PUZZLE, times_truth(1)), lambda: 0.0).add(1, {"loss": 1.0})
    [(_, value)] = logged(out)[SESSION_START_INFO_TAG]
    record = parse_session_start_info_plugin_data(value.metadata.plugin_data.content)
    assert record.hparams["domain"].string_value == text and record.group_name.startswith(text)
    assert list(EventMultiplexer().AddRunsFromDirectory(str(tmp_path)).Reload().Runs()) == [text]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_error_that_names_the_file(tmp_path):
    curves = Curves(tmp_path, 0, {}, Validation(PUZZLE, times_truth(1)), lambda: 0.0)
    [path] = tmp_path.iterdir()
    path.unlink()
    path.symlink_to("/dev/full")
    with pytest.raises(OSError, match=f"No space left.*{path.name}"):
        curves.add(1, {"loss": 1.0})
