import json
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from experiments.measuring.parallel import side_by_side
from search.result import Limits
from tests.oracle import slide, tile_distances

MANHATTAN = "solve heuristic=manhattan"
COLUMNS = "id,status,cost,optimal,lower_bound,moves,expanded,generated,evaluated,reopened,stored,seconds,"


def board(row):
    return tuple(map(int, row["state"].split()))


@pytest.mark.parametrize("keys", ["", "heuristic=manhattan search=astar", "heuristic=max threads=2"])
def test_solutions_are_optimal_in_input_order_and_replay(hstar, table, keys):
    hstar(f"solve instances=random:20 first=12 out=o {keys}")
    rows = table("o/results.csv")
    assert Path("o/results.csv").read_text().startswith(COLUMNS)
    assert [row["id"] for row in rows] == list(map(str, range(12)))
    for row, known in zip(rows, table("o/instances.csv"), strict=True):
        state = board(row)
        assert (
            int(row["cost"])
            == int(row["lower_bound"])
            == int(known["optimal"])
            == tile_distances(3, 3)[state]
        )
        for letter in row["moves"]:
            state = slide(state, 3, letter)
        assert state == (1, 2, 3, 4, 5, 6, 7, 8, 0)


def test_a_weight_alone_gives_weighted_search_with_a_true_bound(hstar, table):
    hstar(f"{MANHATTAN} search.weight=3 instances=random:20 out=o")
    rows = table("o/results.csv")
    optima = [tile_distances(3, 3)[board(row)] for row in rows]
    assert all(
        int(r["lower_bound"]) <= o <= int(r["cost"]) <= 3 * o for r, o in zip(rows, optima, strict=True)
    )
    assert sum(int(row["cost"]) for row in rows) > sum(optima)
    assert all(k["optimal"] in ("", str(o)) for k, o in zip(table("o/instances.csv"), optima, strict=True))


def test_iterations_have_the_textbook_counts(hstar, table):
    hstar(f"{MANHATTAN} search.prune=parent threads=1 state=8,6,7,2,5,4,3,0,1 out=o")
    assert table("o/results.csv")[0]["iterations"] == "21:5 23:64 25:383 27:3259 29:17903 31:2400"


def test_every_status_exits_0(hstar, table):
    Path("set.txt").write_text("1 2 3 4 5 6 7 8 0\n2 1 3 4 5 6 7 8 0\n8 6 7 2 5 4 3 0 1\n")
    out = hstar(f"{MANHATTAN} instances=set.txt limits.nodes=1e2 out=o")
    assert [(row["status"], row["cost"]) for row in table("o/results.csv")] == [
        ("solved", "0"),
        ("unsolvable", ""),
        ("node_limit", ""),
    ]
    assert "wrong parity" in out


@pytest.mark.parametrize("keys", ["", "search=dijkstra", "heuristic.path=h.csv"])
def test_a_graph(hstar, graph, keys):
    assert "cost 6, proved optimal\nmoves: B A G" in hstar(f"solve {graph} state=S {keys}")
    assert "unsolvable" in hstar(f"solve {graph} state=end {keys}")


def test_the_default_folder_follows_the_settings(hstar):
    for keys in ("seed=0", "seed=1", "seed=0", "seed=0 search.weight=1 search=astar", "search=astar"):
        hstar(f"{MANHATTAN} instances=random:2 {keys}")
    assert len(list(Path("runs/solve").iterdir())) == 3


def test_changed_settings_neither_reuse_nor_overwrite_a_run(hstar, attempt, table):
    hstar(f"{MANHATTAN} instances=random:5 search.weight=1 out=o")
    before = Path("o/results.csv").read_bytes()
    refused = attempt(f"{MANHATTAN} instances=random:5 search.weight=5 out=o")
    assert refused.status == 1
    assert "search.weight was 1.0, is 5.0" in refused.err
    assert "Keeping 5 of 5" in hstar(f"{MANHATTAN} instances=random:5 search.weight=1 out=o")
    assert Path("o/results.csv").read_bytes() == before
    hstar(f"{MANHATTAN} instances=random:3 search.weight=5 out=o overwrite=true")
    assert len(table("o/results.csv")) == 3


@pytest.mark.parametrize(("file", "line"), [("graph.csv", "S,G,1"), ("h.csv", "A,1"), ("starts.txt", "A")])
def test_an_edited_input_file_is_a_changed_setting(hstar, attempt, graph, file, line):
    Path("starts.txt").write_text("S\n")
    command = f"solve {graph} heuristic.path=h.csv instances=starts.txt out=o"
    hstar(command)
    Path(file).write_text(Path(file).read_text() + line)
    assert "other settings" in attempt(command).err


def test_a_newer_run_is_refused_by_its_format(hstar, attempt):
    hstar(f"{MANHATTAN} instances=random:2 out=o")
    manifest = Path("o/solve.run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "has format 99" in attempt(f"{MANHATTAN} instances=random:2 out=o").err


def test_a_job_of_a_sweep_equals_a_lone_run(hstar, table):
    hstar(f"{MANHATTAN} -m seed=0,1 search.weight=1,2 instances=random:3 out=sweep")
    hstar(f"{MANHATTAN} seed=1 search.weight=2 instances=random:3 out=lone")
    assert len(list(Path("sweep").glob("*/results.csv"))) == 4
    swept, lone, other = (
        [(row["state"], row["moves"], row["generated"]) for row in table(f"{folder}/results.csv")]
        for folder in ("sweep/seed=1+search.weight=2", "lone", "sweep/seed=0+search.weight=2")
    )
    assert swept == lone != other


def test_a_sweep_names_each_failed_job_and_runs_the_rest(attempt):
    status, _, err = attempt(f"{MANHATTAN} -m instances=no.csv,random:1,none.csv")
    assert status == 1
    assert "instances=no.csv failed" in err
    assert "instances=none.csv failed" in err
    assert len(list(Path("runs").rglob("results.csv"))) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_keeps_its_rows_and_goes_on(hstar, table, stop):
    """With h = 0, the third state keeps IDA* busy for long enough to be stopped in it."""
    easy = ["1 2 3 4 5 6 7 0 8", "1 2 3 4 5 6 0 7 8"]
    Path("set.txt").write_text("\n".join([*easy, "8 6 7 2 5 4 3 0 1", "1 2 3 4 5 0 7 8 6"]))
    command = "solve heuristic=zero search.prune=parent instances=set.txt threads=1 out=o"
    journal = Path("o/unfinished.jsonl")
    with subprocess.Popen(
        [sys.executable, "-m", "experiments.cli", *command.split()],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as job:
        while not journal.exists() or journal.read_text().count("}") < 2:
            assert job.poll() is None
            time.sleep(0.01)
        job.send_signal(stop)
        assert b"Traceback" not in job.stderr.read()
    if stop == signal.SIGINT:
        assert job.returncode == 130
        assert [row["state"] for row in table("o/results.csv")] == easy
    else:
        journal.write_text(journal.read_text() + '\n{"id": "2", "status": "sol')
    assert "Keeping 2 of 4" in hstar(command)
    assert [row["cost"] for row in table("o/results.csv")] == ["1", "2", "31", "1"]
    assert not journal.exists()


def test_a_ctrl_c_that_reaches_a_searching_thread_cancels_the_search():
    outcomes = queue.Queue()

    def search(start, limits):
        time.sleep(0.05)  # so that the main thread is waiting
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        outcomes.put(limits.cancel.wait(20))

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            side_by_side(search, {0: None}, Limits(), 1, 1, lambda *_: True)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert outcomes.get()
