"""The command line as someone types it who knows Hydra."""

import json
import time
from pathlib import Path
from typing import Annotated, Any

import pytest
import yaml

from experiments.cli import run
from experiments.cli.command import Command
from experiments.config.resolver import Resolver
from search.component import Component
from tests.experiments.configs import compose

TEXT = "${x} =1+1 50%_a&b [red] <script> l'été"
FILES = {
    "experiment/stacks": "# @package _global_\n"
    "defaults: [override /domain: pancake, override /heuristic: gap, override /hydra/launcher: brief]\n"
    "domain: {size: 7}\ninstances: random:3\nlimits: {nodes: 9}\nout: there",
    "experiment/linked": "# @package _global_\nfirst: 2\nlimits:\n  nodes: ${..first}\n"
    "  seconds: ${oc.select:..first,9}\nlabel: ${oc.select:'seed',9}",
    "experiment/cores": "# @package _global_\ndefaults: [override /hydra/launcher: joblib]\n"
    "hydra: {launcher: {n_jobs: '${threads}'}}",
    "experiment/seeds": "# @package _global_\nhydra: {mode: MULTIRUN, sweeper: {params: {seed: '1,2'}}}",
    "stacked": "defaults: [config, override experiment: stacks, _self_]",
    "experiment/dated": "# @package _global_\nout: ${now:%s}",
    "experiment/folder": "# @package _global_\nhydra: {run: {dir: there}}",
    "experiment/quickstart": "{name: mine, title: Mine, steps: []}",
    "experiment/broken": "steps: [1\ntitle: a",
    "experiment/quote": "{name: a, title: b, steps: [{out: c, run: solve label=it's}]}",
    "experiment/scalar": "{name: a, title: b, steps: [{out: c, run: solve, each: {heuristic: pdb}}]}",
    "heuristic/à moi": "_target_: heuristics.pdb.pattern_database",
    "hydra/launcher/brief": "defaults: [submitit_local]\ntimeout_min: 60",
}


@pytest.fixture(autouse=True)
def own(attempt):
    for name, text in FILES.items():
        (path := Path("own", f"{name}.yaml")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture
def shown(hstar):
    def shown(command, *words):
        configs = list(yaml.safe_load_all(hstar(f"{command} -cd own --cfg job", *words)))
        assert [path.name for path in Path().iterdir()] == ["own"]
        return configs

    return shown


def test_cfg_shows_what_a_run_then_records(shown, hstar):
    command = "solve heuristic=manhattan search.weight=2 instances=random:1 out=o"
    [config] = shown(command)
    hstar(command)
    settings = json.loads(Path("o/solve.run.json").read_text())["settings"]
    assert config == yaml.safe_load(Path("o/.hydra/config.yaml").read_text())
    assert config["search"] == settings["search"] | {"_target_": "search.algorithms.best_first.astar"}


def test_cfg_lists_the_jobs_of_a_chain(shown):
    jobs = shown("train,solve -m seed=range(2) model=resnet out=o")
    assert [(job["stage"], job["seed"]) for job in jobs] == [
        (s, n) for s in ("train", "solve") for n in (0, 1)
    ]
    assert (jobs[0]["model"]["blocks"], jobs[0]["target"]["refresh_loss"]) == (4, None)
    assert (jobs[3]["heuristic"]["model"], jobs[3]["search"]["name"]) == ("o/seed=1/model", "bwas")


def test_an_experiment_of_keys_reaches_every_stage_and_the_launcher(shown, attempt):
    train, solve = shown("train,solve +experiment=stacks")
    assert train["domain"] == solve["domain"] and train["domain"]["size"] == 7
    assert (solve["heuristic"]["name"], solve["out"], solve["limits"]["nodes"]) == ("gap", "there", 9)
    _, out, err = attempt("solve -m -cd own +experiment=stacks --cfg hydra")
    assert yaml.safe_load(out)["hydra"]["launcher"]["timeout_min"] == 60 and not err


def test_a_tilde_or_null_takes_a_key_back(shown):
    [config] = shown(
        "solve +experiment=stacks ~limits.nodes out=null seed=3 ~seed ~first first=2 domain=null"
    )
    assert [config[key] for key in ("out", "seed", "first")] == [None, 0, 2]
    assert config["limits"]["nodes"] is None and config["domain"]["name"] == "puzzle8"


def test_a_tilde_takes_back_what_files_chose_or_swept(shown):
    assert shown("solve -cn stacked")[0]["domain"]["name"] == "pancake"
    assert shown("solve -cn stacked experiment=null")[0]["domain"]["name"] == "puzzle8"
    assert [config["seed"] for config in shown("solve experiment=seeds ~seed")] == [0]
    [config] = shown("solve experiment=stacks ~limits limits.seconds=5")
    assert config["limits"] == {"seconds": 5, "nodes": None, "memory_mb": None}


def test_keys_may_refer_to_each_other_in_any_of_omegaconfs_ways(shown):
    [config] = shown("solve experiment=linked")
    assert (config["limits"]["nodes"], config["limits"]["seconds"], config["label"]) == (2, 2, "0")


@pytest.mark.parametrize(
    ("words", "folders"),
    [
        ("hydra.run.dir=a hydra.sweep.dir=b", ["a"]),
        ("+experiment=folder", ["there"]),
        ("out=c hydra.run.dir=a", ["c"]),
        ("-m seed=0,1 hydra.run.dir=a hydra.sweep.dir=b", ["b/seed=0", "b/seed=1"]),
        (r"hydra.mode=MULTIRUN seed=0,1 out=\${now:%Y}", ["${now:%Y}/seed=0", "${now:%Y}/seed=1"]),
    ],
)
def test_hydras_folders_are_out(shown, words, folders):
    assert [config["out"] for config in shown(f"distances {words}")] == folders


def test_the_jobs_of_a_sweep_share_one_time(shown, monkeypatch):
    monkeypatch.setattr("experiments.config.overrides._STARTED", time.localtime(12345))
    jobs = shown("distances -m +experiment=dated depth=1,2")
    assert [job["out"] for job in jobs] == ["12345/depth=1", "12345/depth=2"]


@pytest.mark.parametrize(
    "keys", ["hydra/launcher=joblib hydra.launcher.n_jobs=${threads}", "experiment=cores"]
)
def test_a_launchers_key_may_follow_a_typed_one(hstar, keys):
    shown = hstar(f"solve -cd own threads=3 {keys} --cfg hydra")
    assert yaml.safe_load(shown)["hydra"]["launcher"]["n_jobs"] == 3


def test_an_option_is_named_by_its_file(shown):
    assert shown("evaluate", "heuristic=à moi")[0]["heuristic"]["name"] == "à moi"


def test_a_job_is_not_given_up_after_an_hour():
    local, slurm = (
        Command(["solve"], [f"hydra/launcher=submitit_{n}"], {}).settings for n in ("local", "slurm")
    )
    assert local["launcher"]["timeout_min"] > 30 * 24 * 60 and slurm["launcher"]["max_num_timeout"] == 20


def test_flags_may_come_first_and_an_idle_key_is_pointed_out(capsys):
    assert run(["--cfg", "job", "store", "hydra.job.chdir=true"]) == 0
    out, err = capsys.readouterr()
    assert "stage: store" in out and "hydra.job.chdir has no effect" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train,slove", "unknown stage 'slove'; did you mean solve?"),
        ("solve --seed 1", "unknown flag --seed"),
        ("solve search=5", "unknown search '5'"),
        ("solve heuristic=[manhattan,pdb]", "unknown heuristic"),
        ("solve +experiment=textbook", "is for `hstar reproduce`"),
        ("report ~table.names.pdb", "unknown key 'table.names.pdb'"),
        ("solve ~limits.node", "did you mean limits.nodes?"),
        ("solve state=1,2,3,4,5,6,7,0,8 ~search.wieght", "did you mean search.weight?"),
        ("reproduce experiment=quickstart", "own/experiment/quickstart.yaml is hidden"),
        ("reproduce experiment=broken", "broken.yaml, line 2"),
        ("reproduce experiment=quote", "quotes in pairs"),
        ("reproduce experiment=scalar", "steps.each.heuristic must be a list"),
    ],
)
def test_a_slip_gets_one_line(attempt, command, message):
    status, _, err = attempt(f"{command} -cd own")
    assert status == 1 and message in err and err.count("\n") == 1


@pytest.mark.parametrize("text", [TEXT, "${x}", "=1+1", "50%_a&b", "a [red]", "<script>", "é", "it's", "a b"])
def test_any_key_of_a_group_takes_text(text):
    assert (
        Resolver.of(compose("solve", ["search=external", f"search.folder={text}"]))["search"].options[
            "folder"
        ]
        == text
    )
    assert Resolver.of(compose("solve", [f"search.prune={text}"]))["search"].options["prune"] == text


@pytest.mark.parametrize("sweep", ["", "-m seed=0,1"])
def test_text_stays_text_in_a_label_and_in_paths(hstar, table, sweep):
    Path(f"{TEXT}.txt").write_text("1 2 3 4 5 6 7 0 8")
    Path("own").rename(f"{TEXT} conf")
    words = [f"label={TEXT}", f"instances={TEXT}.txt", f"out={TEXT}", f"--config-dir={TEXT} conf"]
    hstar(f"solve {sweep}", "heuristic=à moi", *words)
    manifests = list(Path(TEXT).rglob("solve.run.json"))
    assert [json.loads(path.read_text())["label"] for path in manifests] == [TEXT] * (2 if sweep else 1)
    assert all(table(path.with_name("results.csv"))[0]["cost"] == "1" for path in manifests)


def test_a_target_says_which_keys_are_no_settings():
    def target(size: int = 1, code: Annotated[Any, "not a setting"] = None): ...

    choice = Component("own", target, {"size": 2, "code": print})
    assert (choice.settings.keys(), choice.label) == ({"name", "size", "_code_"}, "own size=2")
