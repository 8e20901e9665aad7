"""The recipe's components from the command line and from `Lab`, and the project in examples/."""

import json
import shutil
from pathlib import Path

import pytest

from experiments.api import Lab
from tests.manual import ROOT, examples

STORED = ROOT / "tests/train/stored"
QUICK = "train.steps=8 model.batch_size=64 model.calibrate=false threads=1"
MINE = f"-cd {ROOT / 'examples/conf'}"


def manifest(folder):
    return json.loads(Path(folder, "model/manifest.json").read_text())


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("loss=pinball loss.quantile=0.2", {"loss": "pinball", "loss.quantile": 0.2}),
        ("loss=ranking sampler=siblings target=horizon", {"sampler": "siblings", "target.horizon": 3}),
        ("target=limited_horizon sampler=searches train.schedule=cosine", {"target.expansions": 16}),
        ("target=walk_length sampler=walks sampler.curriculum=true", {"target.search_share": 0}),
        ("target=exact sampler=file sampler.path=states.txt", {"sampler": "file"}),
        ("optimizer=sgd optimizer.dampening=0.1 model.learning_rate=1e-5", {"optimizer.dampening": 0.1}),
        ("optimizer=adamw optimizer.lr=0.01 model.residual=false", {"model.learning_rate": 0.01}),
        ("optimizer=rmsprop model=resnet model.width=8 model.hidden=8", {"target": "value_iteration"}),
    ],
)
def test_each_option_trains_and_is_recorded(hstar, words, settings):
    Path("states.txt").write_text("1 2 3 4 5 6 7 0 8\n")
    hstar(f"train {QUICK} {words} out=o")
    assert manifest("o")["settings"].items() >= settings.items()
    assert json.loads(Path("o/train.run.json").read_text())["figures"] == manifest("o")["figures"]


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("model=resnet model.weight_decay=0.5", "model.weight_decay"),
        ("model=resnet model.symmetric=false", "model.symmetric"),
        ("model=resnet train.schedule=cosine", "train.schedule"),
        ("sampler=uniform target.search_share=0.3", "target.search_share"),
        ("sampler.walk_length=5 target.walk_length=9", "target.walk_length"),
        ("optimizer.lr=0.1 model.learning_rate=0.2", "model.learning_rate"),
        ("target=exact target.horizon=2", "target.horizon"),
        ("loss=pinball loss.quantile=2", "loss.quantile"),
    ],
)
def test_a_key_is_used_or_refused(attempt, words, key):
    outcome = attempt(f"train {QUICK} {words} out=o")
    assert outcome.status == 1 and key in outcome.err and not list(Path().rglob("*.safetensors"))


def test_evaluate_gives_raw_and_calibrated_figures(hstar, table):
    Path("boards.csv").write_text("state,optimal\n8 6 7 2 5 4 3 0 1,31\n")
    assert "raw abs." in hstar("evaluate heuristic=learned instances=boards.csv out=both")
    hstar("evaluate heuristic=learned heuristic.calibrated=false instances=boards.csv out=raw")
    [both], [raw] = table("both/quality.csv"), table("raw/quality.csv")
    assert both["mae"] != both["raw_mae"] == raw["mae"] == raw["raw_mae"]


def test_an_edited_helper_is_named_and_retrain_keeps_the_old_model(hstar, attempt):
    Path("mine/target").mkdir(parents=True)
    Path("mine/target/scaled.yaml").write_text("_target_: ideas.scaled\n")
    Path("ideas.py").write_text(
        "import helper\ndef scaled(domain, h, batch): return helper.by(h(batch.states))\n"
    )
    Path("helper.py").write_text("def by(x): return 1.1 * x\n")
    hstar(command := f"train -m -cd mine target=scaled target.refresh_steps=4 seed=0,1 {QUICK} out=o")
    before = manifest("o/seed=0")["sha256"]
    Path("helper.py").write_text("def by(x): return 1.2 * x\n")
    outcome = attempt(command)
    assert outcome.status == 1 and "the code of target=scaled has changed" in outcome.err
    hstar(command, "retrain=true")
    assert manifest("o/seed=0/earlier-1")["sha256"] == before != manifest("o/seed=0")["sha256"]
    shutil.rmtree("o/seed=0/model")
    hstar(command)
    assert manifest("o/seed=0")["steps"] == 8 and not Path("o/seed=0/earlier-2").exists()


def test_a_changed_file_that_a_users_code_read_refuses_the_checkpoint(hstar, attempt):
    Path("ideas.py").write_text(
        "def loss(p, b): return float(open('scale').read()) * (p - b.labels).abs().mean()\n"
    )
    Path("scale").write_text("1")
    hstar(command := f"train loss._target_=ideas.loss {QUICK} out=o")
    Path("scale").write_text("2")
    assert "scale has changed" in attempt(command).err


def test_the_first_releases_run_on_a_python_domain_trains_further(hstar, attempt):
    shutil.copytree(STORED / "ring", "ring")
    shutil.copy(STORED / "ring.py", ".")
    command = "train domain=python domain.file=ring.py model.width=128 model.hidden=4 model.batch_size=512"
    hstar(f"{command} model.calibrate=false threads=2 train.steps=24 out=ring")
    assert [manifest(folder)["steps"] for folder in ("ring/step-16", "ring")] == [16, 24]


def test_lab_takes_functions(store, tmp_path):
    def absolute(predicted, batch, scale=1.0):
        return scale * (predicted - batch.labels).abs().mean()

    parts = {"loss": {"_target_": absolute, "scale": 2.0}, "sampler": lambda d, n, r: d.random_states(n, r)}
    folder = Lab(store=store, threads=1).train(steps=8, out=tmp_path, **parts)
    assert manifest(folder.parent)["settings"].items() >= {"loss": "absolute", "loss.scale": 2}.items()


def test_a_users_loss_and_network_are_swept_into_a_table(hstar, table, no_figures):
    words = "model=perceptron loss=cautious loss.penalty=1,9 search=lrta instances=random:2 out=o"
    hstar(f"train,solve,report -m {MINE} {QUICK} {words}")
    assert sorted(float(row["loss.penalty"]) for row in table("o/summary.csv")) == [1, 9]


def test_the_examples_are_short_and_the_tutorial_quotes_them():
    sources = [path.read_text() for path in ROOT.glob("examples/*.py")]
    assert len(sources) == 5 and all(len(text.splitlines()) < 30 for text in sources)
    [quoted] = (text for kind, text in examples("docs/tutorial.md") if kind == "python")
    assert quoted in (ROOT / "examples/my_loss.py").read_text()


def test_a_key_of_an_option_has_that_options_column_before_it(hstar, no_figures):
    for keys in ("loss=pinball loss.quantile=0.3,0.4", "loss=mse"):
        hstar(f"train,solve -m {QUICK} {keys} instances=random:1 limits.nodes=99 out=runs")
    hstar("report")
    text = Path("runs/report.md").read_text()
    assert "| Loss | Loss quantile |" in text and "| pinball | 0.3 |" in text and "| mse |  |" in text
