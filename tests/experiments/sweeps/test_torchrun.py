import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from search.support.machine import allowed_cores
from tests.train.events import assert_no_doubled_steps

SMALL = "train train.steps=37 model.width=128 model.hidden=16 model.batch_size=512"
RESNET = (
    "train train.steps=37 train.checkpoint_seconds=1e-9 threads=1 "
    "model=resnet model.width=16 model.hidden=8 model.blocks=1 model.batch_size=64 target=value_iteration"
)
PROGRAM = f"""
import atexit, sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from experiments.cli import run
from train import loop

atexit.register(lambda: print("left:", [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]))

def hstar(command):
    return run([*command.split(), *sys.argv[1:]])

def break_at_16(training, *rest, run_round=loop.run_round):
    return sys.exit() if training.step == 16 else run_round(training, *rest)

assert hstar("{SMALL} threads=1 out=small") == hstar("{RESNET} out=whole") == 0
with patch.object(loop, "run_round", break_at_16), suppress(SystemExit):
    hstar("{RESNET} out=broken")
assert hstar("{RESNET} out=broken") == hstar("{SMALL} train.steps=null train.seconds=0.3 out=timed") == 0
assert hstar("{SMALL} seed=1 out=small") == 1
"""


def weights(folder):
    return Path(folder, "model/model.safetensors").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_train_as_two_threads_do_and_resume_exactly(hstar, store):
    hstar(f"{SMALL} threads=2 out=threads")
    Path("program.py").write_text(PROGRAM)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    process = subprocess.run(
        [*command, f"--master-port={port}", "program.py", f"store={store}"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert process.returncode == 0, process.stderr
    assert weights("small") == weights("threads")
    assert weights("broken") == weights("whole") and process.stderr.count("Going on from step 16") == 1
    assert_no_doubled_steps(Path("broken"))
    manifest = json.loads(Path("timed/model/manifest.json").read_text())
    assert (manifest["processes"], manifest["threads"]) == (2, max(allowed_cores() // 2, 1))
    assert process.stdout.count("Model: ") == 4
    assert (
        process.stdout.count("left:") == 2 and "gloo" not in process.stdout
    )  # its threads could abort an exit
