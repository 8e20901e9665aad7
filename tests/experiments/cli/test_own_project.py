"""A user's folder of configs and code, used as Hydra's users would."""

import json
import os
import subprocess
import sys
from enum import Enum
from pathlib import Path

import pytest
import yaml

from experiments.api import Lab
from experiments.cli import run
from heuristics.formulas import manhattan
from search.algorithms.best_first import astar
from tests.manual import ROOT

CODE = """
from dataclasses import replace
from pathlib import Path
from hydra.experimental.callback import Callback
from heuristics.formulas import manhattan
def half(domain, divisor: float = 2.0):
    base = manhattan(domain)
    return replace(base, estimator=None, function=lambda states: base(states) / divisor)
class Noting(Callback):
    def note(self, *words):
        with Path("notes").open("a") as file:
            print(*words, file=file)
    def on_run_start(self, config, **_): self.note("run")
    def on_multirun_start(self, config, **_): self.note("sweep")
    def on_multirun_end(self, config, **_): self.note("swept", config.hydra.sweep.dir)
    def on_job_end(self, config, job_return, **_):
        self.note(config.seed, job_return.status.name, Path(config.hydra.runtime.output_dir).name)
"""
# A sweeper and a launcher that hstar does not know. The sweeper has Optuna's key `direction`.
PLUGIN = """
from dataclasses import dataclass
from typing import Any, Dict, Optional
from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_store import ConfigStore
class Elsewhere(BasicLauncher): pass
class Least(BasicSweeper):
    def __init__(self, direction, params): super().__init__(None, params)
    def sweep(self, arguments):
        best = min(super().sweep(arguments)[0], key=lambda job: job.return_value)
        print("best", best.return_value, *best.overrides)
@dataclass
class Keys:
    _target_: str = "hydra_plugins.trial.Least"
    direction: str = "minimize"
    params: Optional[Dict[str, Any]] = None
ConfigStore.instance().store("least", Keys, group="hydra/sweeper")
ConfigStore.instance().store("elsewhere", {"_target_": __name__ + ".Elsewhere"}, group="hydra/launcher")
"""
FILES = {
    "mine.py": CODE,
    "plugins/hydra_plugins/trial.py": PLUGIN,
    "conf/heuristic/half.yaml": "_target_: mine.half\ndivisor: 4\npresets: {search: [{name: greedy}]}",
    "conf/experiment/weights.yaml": "# @package _global_\nstage: solve,report\ninstances: random:3\n"
    "defaults: [override /heuristic: manhattan]\n"
    "hydra: {mode: MULTIRUN, sweep: {dir: swept},\n"
    "  sweeper: {params: {search.weight: '1,2', +seed: 'range(2)'}}}",
    "conf/experiment/noted.yaml": "# @package _global_\n"
    "hydra: {callbacks: {noting: {_target_: mine.Noting}}}",
    "conf/own.yaml": "defaults: [config, override heuristic: misplaced, _self_]\nseed: 4",
}
EASY = "state=1,2,3,4,5,6,7,0,8"


@pytest.fixture(autouse=True)
def project(attempt, no_figures):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def process(store):
    def process(*words, status=0, **variables):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), "plugins"])} | variables
        ended = subprocess.run([sys.executable, *words], env=environment, text=True, capture_output=True)
        assert ended.returncode == status, ended.stderr
        return ended.stdout + ended.stderr

    return process


def manifest(folder):
    return json.loads(Path(folder, "solve.run.json").read_text())


def test_a_users_heuristic_brings_its_defaults_and_goes_inside_others(hstar, table):
    assert "heuristic=half divisor=4, search=greedy" in hstar(f"solve -cd conf heuristic=half {EASY}")
    hstar(f"solve -cd conf heuristic=max heuristic.parts=[half,zero] search=astar {EASY} out=o")
    assert table("o/results.csv")[0]["h"] == "0.25"
    assert "bound=(half divisor=4)" in hstar(f"solve -cd conf heuristic=misplaced search.bound=half {EASY}")


def test_lab_takes_names_of_the_users_functions_and_objects(store):
    lab = Lab("puzzle8", config_dir="conf", store=store, threads=1, state="8 6 7 2 5 4 3 0 1")
    made = manhattan(lab.domain)
    assert lab.solve(heuristic="half").h[0] == 21 / 4
    assert lab.solve(heuristic=Enum("Name", {"MINE": "half"}, type=str).MINE).h[0] == 21 / 4
    for heuristic in (manhattan, made, {"name": "max", "parts": [made, "zero"]}, lambda states: made(states)):
        assert lab.solve(heuristic=heuristic, search=astar)[["h", "cost"]].values.tolist() == [[21, 31]]


def test_interpolation_reaches_defaults_and_presets(hstar):
    label = "label=${domain} ${seed} ${search.weight} ${heuristic.compress} ${domain.goal}"
    hstar(f"solve search=astar {EASY} out=a", label)
    hstar(
        f"solve heuristic=learned {EASY}",
        "out=${search}-${search.batch_size}",
        "search=astar",
        "label=${out}",
    )
    assert (
        manifest("a")["label"] == "puzzle8 0 1.0 1 blank_last" and manifest("astar-1")["label"] == "astar-1"
    )
    shown = hstar(
        "solve domain=puzzle15 heuristic=learned search=beam --cfg job", "limits.nodes=${search.width}"
    )
    assert yaml.safe_load(shown)["limits"]["nodes"] == 5000


def test_a_runs_config_runs_it_again_and_takes_overrides(hstar, attempt, table):
    hstar(
        "solve -cd conf heuristic=half search.batch_size=2 seed=3 instances=random:3 out=first", "label=${x}"
    )
    for words in (["solve", "out=again"], ["out=staged"]):
        assert run([*words, "--config-path", "first/.hydra", "--config-name", "config"]) == 0
    assert manifest("first")["settings"] == manifest("again")["settings"] == manifest("staged")["settings"]
    hstar("solve -cp first/.hydra search.weight=2 search=astar out=other +hydra.job.env_set.A=b")
    assert manifest("other")["search_label"] == "astar weight=2" and manifest("other")["seed"] == 3


def test_a_stage_runs_again_from_its_own_config_in_a_chains_folder(hstar):
    hstar("distances,solve depth=1 heuristic=manhattan search.weight=2 instances=random:1 out=first")
    hstar("solve -cp first/.hydra out=again")
    assert manifest("first")["settings"] == manifest("again")["settings"]


def test_a_primary_config_of_the_users_builds_on_hstars(hstar):
    hstar(f"solve -cd conf -cn own search=astar {EASY} out=o")
    assert (manifest("o")["heuristic"], manifest("o")["seed"]) == ("misplaced", 4)


@pytest.mark.parametrize(
    ("command", "runs"),
    [("reproduce experiment=weights", "2"), ("solve,report +experiment=weights seed=5", "1")],
)
def test_an_experiment_holds_a_sweep_and_a_chain(hstar, table, command, runs):
    hstar(f"{command} -cd conf")
    assert [(row["search.weight"], row["runs"]) for row in table("swept/summary.csv")] == [
        ("1", runs),
        ("2", runs),
    ]


@pytest.mark.parametrize("place", ["-cd conf", "hydra.searchpath=[file://conf]"])
def test_a_step_of_an_experiment_may_be_a_sweep(hstar, table, place):
    step = "{out: all, run: 'solve -m heuristic=manhattan,half instances=random:2'}"
    Path("conf/experiment/steps.yaml").write_text(f"{{name: a, title: b, steps: [{step}]}}")
    hstar(f"reproduce {place} experiment=steps out=o")
    assert {row["heuristic"] for row in table("o/summary.csv")} == {"manhattan", "half"}


def test_a_chain_knows_of_a_model_in_the_presets_of_a_users_domain(hstar):
    Path("conf/domain").mkdir()
    Path("conf/domain/stack.yaml").write_text(
        "_target_: search.domains.pancake.Pancake\nsize: 5\n"
        "presets: {heuristic: [{name: max, parts: [gap, learned]}]}"
    )
    shown = hstar("train,solve -m -cd conf domain=stack heuristic=max seed=0,1 out=o --cfg job")
    models = [job["heuristic"]["parts"][1]["model"] for job in list(yaml.safe_load_all(shown))[2:]]
    assert models == ["o/seed=0/model", "o/seed=1/model"]


def test_callbacks_hear_of_runs_and_jobs(process):
    command = [
        "-m",
        "experiments.cli",
        "solve",
        "-cd",
        "conf",
        "+experiment=noted",
        "heuristic=manhattan",
        EASY,
    ]
    process(*command, "out=one")
    process(*command, "-m", "search.weight=1,-1", "out=two", status=1)
    jobs = ["0 COMPLETED search.weight=1", "0 FAILED search.weight=-1"]
    assert Path("notes").read_text().splitlines() == ["run", "0 COMPLETED one", "sweep", *jobs, "swept two"]


def test_another_sweeper_minimises_a_figure_under_another_launcher(process, table):
    keys = "heuristic=manhattan instances=random:5 hydra/sweeper=least hydra/launcher=elsewhere out=o"
    keys += " search=null search.weight=1,3 search.batch_size=1"  # of an option that they choose
    command = ["-m", "experiments.cli", "solve,report", "-m", *keys.split()]
    assert "needs a figure to minimise" in process(*command, status=1)
    best = process(*command, "objective=generated").partition("best ")[2].splitlines()[0]
    rows = {row["search.weight"]: float(row["generated"]) for row in table("o/summary.csv")}
    assert float(best.split()[0]) == rows["3"] < rows["1"] and "search.weight=3" in best
    assert "objective" not in manifest("o/search.weight=3")["command"]  # which alone would be refused


def test_info_and_completion(process, hstar, capsys, monkeypatch):
    assert "heuristic/half" in process(
        "-m", "experiments.cli", "solve", "-cd", "conf", "heuristic=half", "--info", "defaults"
    )
    for line, expected in [
        ("hstar train,so", "train,solve"),
        ("hstar solve -cd conf heuristic=h", "heuristic=half heuristic=held_karp"),
        ("hstar solve search=beam search.w", "search.width="),
        ("hstar solve search.weight=2 limits.n", "limits.nodes="),
    ]:
        monkeypatch.setenv("COMP_LINE", line)
        assert run(["-sc", "query=bash"]) == 0 and capsys.readouterr().out == expected + "\n"


def test_a_script_with_the_name_of_a_package_can_use_lab(process, attempt, store):
    script = f"from experiments.api import Lab\nlab = Lab('puzzle8', config_dir='conf', store='{store}')\n"
    Path("train.py").write_text(
        script
        + "import train.settings\nprint(lab.solve(heuristic='half', state='1 2 3 4 5 6 7 0 8').cost[0])"
    )
    assert process("train.py").endswith("1\n")
    Path("search.py").write_text("def own(): pass")
    Path("other.py").write_text(script + "from search import own")
    assert "search.py is hidden by hstar's package search" in process("other.py", status=1)
    assert "search.py is hidden by" in attempt(f"solve {EASY} heuristic._target_=search.own").err


@pytest.mark.parametrize("sweep", ["", "-m seed=0,1"])
def test_env_set_reaches_a_users_code_and_counts(hstar, attempt, sweep):
    Path("mine.py").write_text("import os\n" + CODE.replace("/ divisor", "/ int(os.environ['BY'])"))
    hstar(
        command := f"solve -cd conf heuristic=half instances=random:1 out=o {sweep}",
        "+hydra.job.env_set.BY='2'",
    )
    assert "other settings" in attempt(command, "+hydra.job.env_set.BY='3'").err and "BY" not in os.environ


@pytest.mark.parametrize("sweep", ["", "-m"])
def test_env_set_reaches_interpolations(hstar, sweep):
    hstar(f"solve {sweep} heuristic=manhattan {EASY} out=o +hydra.job.env_set.WHO=me", "label=${oc.env:WHO}")
    assert manifest("o")["label"] == "me"
