import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from experiments import CONF
from experiments.config.overrides import as_words
from experiments.stages.catalogue import STAGES
from experiments.storage.manifests import find_gaps, find_runs
from heuristics.networks.model import MANIFEST
from tests.experiments.configs import compose

MANHATTAN = "solve heuristic=manhattan threads=1"
TINY = "train.steps=20 model.width=128 model.hidden=16 model.batch_size=512 model.calibrate=false threads=1"


def folders(root, name="results.csv"):
    return sorted(path.parent.name for path in Path(root).rglob(name))


def test_two_bad_jobs_of_three_are_named_traced_and_shown_as_gaps(attempt, hstar):
    command = "solve -m heuristic=gap,manhatan,manhattan instances=random:2 out=o"
    status, _, err = attempt(command)
    assert status == 1
    end = err.partition("2 of 3 jobs failed")[2]
    assert "heuristic=gap: heuristic gap is" in end and "heuristic=manhatan: unknown heuristic" in end
    assert folders("o") == ["heuristic=manhattan"]
    gaps = find_gaps(Path("o"))
    assert [(gap["status"], gap["swept"], gap["overrides"]["heuristic"]) for _, gap in gaps] == [
        ("failed", ["heuristic"], "gap"),
        ("failed", ["heuristic"], "manhatan"),
    ]
    assert all("Traceback" in (folder / "solve.error.txt").read_text() for folder, _ in gaps)
    shown = hstar("report runs=o")
    assert "manhatan" in shown and "gap is for the pancake" in shown


@pytest.mark.parametrize("out", ["out=runs", ""])
def test_a_mended_job_leaves_no_gap_and_an_edited_input_is_not_skipped(attempt, table, out):
    command = f"{MANHATTAN} -m instances=a.txt,random:1 {out}"
    assert attempt(command).status == 1
    Path("a.txt").write_text("1 2 3 4 5 6 7 0 8")
    assert attempt(command).out.count("Keeping 1 of 1") == 1
    assert not find_gaps(Path("runs")) and not folders("runs", "*.error.txt")
    Path("a.txt").write_text("1 2 3 4 5 6 0 7 8")
    assert ("other settings" in attempt(command).err) == bool(out)
    costs = [table(path)[0]["cost"] for path in Path("runs").rglob("results.csv")]
    assert (costs.count("1"), costs.count("2")) == (1, 0 if out else 1)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("evaluate -m heuristic=manhattan,misplaced", "quality.csv"),
        ("distances -m depth=2,3", "layers.csv"),
        (f"{MANHATTAN} -m state=1,2,3,4,5,6,7,0,8 seed=0,1", "results.csv"),
    ],
)
def test_a_finished_job_is_skipped_unless_it_is_to_be_overwritten(hstar, command, output):
    assert "Keeping" not in hstar(f"{command} out=o")
    before = {path: path.read_bytes() for path in Path("o").rglob("*.run.json")}
    assert hstar(f"{command} out=o").count("Keeping") == len(folders("o", output)) == 2
    assert before == {path: path.read_bytes() for path in before}
    assert "Keeping" not in hstar(f"{command} out=o overwrite=true")


@pytest.mark.parametrize(
    ("words", "key", "values"),
    [
        (["seed=range(1,3)"], "seed", ["1", "2"]),
        (["seed=1,1,2"], "seed", ["1", "2"]),
        (["limits.nodes=null,100"], "limits.nodes", ["100", "null"]),
        (["heuristic=glob(m*n)", "label=a"], "heuristic", ["manhattan"]),
        (
            ["heuristic=max", "heuristic.parts=[zero],[zero,bound]"],
            "heuristic.parts",
            ["[zero,bound]", "[zero]"],
        ),
        (["label=é (1),1e3"], "label", ["1e3", "é (1)"]),
        (["label='a,b','${x}'"], "label", ["${x}", "a,b"]),
        (["label='a,b', it's"], "label", ["a,b", "it's"]),
        (["domain.goal=choice(blank_first,blank_last)"], "domain.goal", ["blank_first", "blank_last"]),
        (["seed=0,1", "label=${oc.env:UNSET,a}", "hydra.sweeper.max_batch_size=-1"], "seed", ["0", "1"]),
    ],
)
def test_manifests_say_what_was_swept(hstar, monkeypatch, words, key, values):
    configs = []
    monkeypatch.setattr("experiments.sweeps.jobs.run_stage", configs.append)
    hstar(f"{MANHATTAN} -m instances=random:1 out=o", *words)
    assert sorted(config.swept[key] for config in configs) == values
    assert len({config.out for config in configs}) == len(values)
    for config in configs:
        assert config.origin["swept"] == [key] and config.origin["overrides"][key] == config.swept[key]
        alone = compose("solve", as_words(config.typed))
        assert alone == replace(config, swept={}, launch=alone.launch, hydra=alone.hydra)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("${x} costs ${5} ${", "${x} costs ${5} ${"),
        (r"$\alpha_{1}$ \\${\bf a}\\", r"$\alpha_{1}$ \\${\bf a}\\"),
        ("${heuristic} w=${search.weight}", "manhattan w=1.50"),
        ("${heuristic.name} ${oc.env:WHO}", "manhattan me"),
        (r"\${heuristic}", "${heuristic}"),
        ("???", "???"),
        ("'a' or 'b'", "'a' or 'b'"),
        ("null", None),
    ],
)
def test_only_keys_and_resolvers_are_interpolated(monkeypatch, typed, label):
    monkeypatch.setenv("WHO", "me")
    assert compose("solve", ["heuristic=manhattan", "search.weight=1.50", f"label={typed}"]).label == label


@pytest.mark.parametrize(("typed", "costs"), [("coûts [1],2.csv", "coûts [1],2.csv"), ("{S:2}", {"S": 2})])
def test_costs_are_a_path_or_a_mapping(typed, costs):
    assert compose("solve", [f"domain.costs={typed}"]).domain["costs"] == costs


def test_running_out_of_memory_gets_one_line(attempt, monkeypatch):
    monkeypatch.setattr("experiments.cli.command.run_stage", lambda config: bytearray(2**60))
    assert attempt("distances") == (1, "", "hstar: out of memory.\n")


def test_shards_cover_the_set_once_and_differ_only_in_the_shard(hstar, attempt, table):
    hstar(f"{MANHATTAN} -m shard=all/3 instances=random:7", "out=${o}")
    hstar(f"{MANHATTAN} instances=random:7 out=whole")
    [(_, whole)], shards = find_runs(Path("whole"), "solve"), find_runs(Path("${o}"), "solve")
    assert [(run["shard"], run["settings"].pop("shard")) for _, run in shards] == [
        ([i, 3], [i, 3]) for i in (1, 2, 3)
    ]
    assert all((r["settings"], r["instances"]) == (whole["settings"], whole["instances"]) for _, r in shards)
    merged = sorted(
        (row["id"], row["state"], row["moves"]) for f, _ in shards for row in table(f / "results.csv")
    )
    assert merged == [(row["id"], row["state"], row["moves"]) for row in table("whole/results.csv")]
    assert "shard was null, is [1, 3]" in attempt(f"{MANHATTAN} shard=1/3 instances=random:7 out=whole").err


def test_a_chain_trains_each_model_once_and_solves_with_it(hstar, attempt, table):
    command = f"train,solve,report -m seed=0,1 heuristic=learned,manhattan search.width=50,100 {TINY}"
    command += " instances=random:2 out=o"
    hstar(command)
    assert folders("o", "train.run.json") == ["seed=0", "seed=1"]
    runs = [manifest for _, manifest in find_runs(Path("o"), "solve")]
    learned = [run for run in runs if run["heuristic"] == "learned"]
    assert (len(runs), len(learned)) == (8, 4)
    for run in learned:
        model = json.loads(Path(run["overrides"]["trained.model"], MANIFEST).read_text())
        assert model["seed"] == run["seed"]
    assert [row["runs"] for row in table("o/summary.csv")] == 4 * ["2"]
    refused = attempt(
        f"{command} model.width=256 overwrite=true"
    )  # the models of width 128 must not stand in
    assert refused.err.partition("6 of 10 jobs failed")[2].count("made no model") == 4


@pytest.mark.parametrize(
    "keys",
    [
        "-m heuristic=manhattan,learned",
        "heuristic=max heuristic.parts=[zero,learned]",
        "heuristic=manhattan search.guide=learned",
    ],
)
def test_a_named_model_may_be_for_one_job_or_one_part(hstar, monkeypatch, keys):
    configs = []
    for module in ("sweeps.jobs", "cli.command"):
        monkeypatch.setattr(f"experiments.{module}.run_stage", configs.append)
    hstar(f"solve trained.model=m instances=random:1 {keys}")
    assert [config.trained["model"] for config in configs] == ([None, "m"] if "-m" in keys else ["m"])
    for recorded in [config.origin["command"] for config in configs]:
        assert ("trained.model" in recorded) == ("learned" in recorded)
        hstar(*shlex.split(recorded)[1:])


@pytest.mark.parametrize("state", ["1,2,3,4,5,6,7,8,0", "8,6,7,2,5,4,3,0,1", "2,1,3,4,5,6,7,8,0"])
def test_the_check_of_a_chain_passes_every_search_with_its_defaults(hstar, monkeypatch, state):
    monkeypatch.setattr("experiments.sweeps.jobs.run_stage", (configs := []).append)
    names = [file.stem for file in CONF.glob("search/*.yaml")]
    for name in names:
        hstar(f"distances,solve search={name} state={state}")
    assert [config.search["name"] for config in configs[1::2]] == names


def test_a_seed_gives_the_same_tables_and_costs_at_any_threads(hstar, table):
    hstar("solve -m heuristic=pdb instances=random:5 threads=1,3 store=store${threads}")
    one, three = (
        [(row["state"], row["cost"], row["moves"]) for row in table(path)]
        for path in Path("runs").rglob("results.csv")
    )
    tables = [[path.read_bytes() for path in sorted(Path(f"store{n}").rglob("*.npy"))] for n in (1, 3)]
    assert one == three and tables[0] == tables[1] != []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("shard=0/2", "I from 1 to N"),
        ("shard=all/2", "all/N with -m"),
        ("shard=1/3", "has only 2 instances"),
        ("-m seed=0,1 first=x", "first must be a whole number"),
        ("-m seed=range(0,0)", "has no values"),
        ("-m seed=interval(0,1)", "Can only enumerate"),
        ("-m out=a,b", "the folder of the whole sweep"),
        ("-m hydra/launcher=jobib", "did you mean joblib?"),
        ("-m hydra.launcher.n_jobs=2", "hydra.launcher.n_jobs"),
        ("hydra.lancher.x=1", "hydra.lancher.x"),
        ("hydra/launcher=joblib hydra.launcher.timeout=9", "limits.seconds"),
        ("label=${search.colour}", "'search.colour' not found"),
        ("-m seed=0,1 objective=cost", "objective would have no effect"),
        ("trained.model=m", "trained.model would have no effect"),
        (
            "-m heuristic=learned seed=0,1 heuristic.model=. trained.model=m",
            "trained.model would have no effect",
        ),
        ("trained.model=m search.gide=learned", "did you mean search.guide?"),
        ("--config-dir nowhere", "nowhere is not a folder"),
    ],
)
def test_a_bad_command_starts_no_job(attempt, keys, message):
    status, _, err = attempt(f"{MANHATTAN} instances=random:2 {keys}")
    assert status == 1 and message in err and err.count("\n") == 1
    assert not list(Path().iterdir())


def test_the_store_lists_sizes_and_removes_only_its_entries(hstar, attempt):
    hstar("pdb store=s")
    Path("s/tables/mine").mkdir()
    Path("s/tables/0123456789abcdef.building").mkdir()
    first, second = sorted(path.parent for path in Path("s").rglob("table.npy"))
    listed = hstar("store store=s")
    assert "3 entries, 0.03 MiB" in listed and "unfinished" in listed  # two tables of 15,120 bytes
    assert re.search(rf"{first.name} .*tiles.* 0\.0[12] ", listed)
    assert attempt(f"store store=s remove={first.name},nothing").status == 1 and first.exists()
    assert "2 entries" in hstar(f"store store=s remove={first.name[:6]}")
    assert second.exists() and not first.exists()
    assert "0 entries" in hstar("store store=s remove=all")
    assert [path.name for path in Path("s/tables").glob("*/")] == ["mine"]


@pytest.mark.parametrize("name", STAGES)
def test_help_lists_the_keys_and_its_examples_compose(attempt, capsys, monkeypatch, name):
    with pytest.raises(SystemExit):
        attempt(f"{name} --help")
    text, configs = capsys.readouterr().out, []
    assert all(f"\n  {key} " in text for key in STAGES[name].keys)
    for module in ("sweeps.jobs", "sweeps.planning", "cli.command"):
        monkeypatch.setattr(f"experiments.{module}.run_stage", configs.append)
    examples = re.findall(r"^  hstar (.*)", text, re.MULTILINE)
    assert all(attempt(example).status == 0 for example in examples)
    assert len(configs) >= len(examples) > 0
