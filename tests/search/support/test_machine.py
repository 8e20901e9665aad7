import math

import pytest

from search.support.machine import core_cap, memory_cap

JOB = "slurm/uid_1/job_2"
NEW = {f"{JOB}/step_0/memory.max": "max", f"{JOB}/memory.max": 4096, f"{JOB}/step_0/cpu.max": "150000 100000"}
OLD = {f"memory/{JOB}/memory.limit_in_bytes": 8192, "memory/memory.limit_in_bytes": 2**63 - 4096}
OLD |= {"cpu,cpuacct/cpu.cfs_quota_us": -1, "cpu,cpuacct/cpu.cfs_period_us": 100000}
CONTAINER = {"memory/memory.limit_in_bytes": 2048, "cpu/cpu.cfs_quota_us": 200, "cpu/cpu.cfs_period_us": 100}


@pytest.mark.parametrize(
    ("membership", "files", "memory", "cores"),
    [
        (f"0::/{JOB}/step_0", NEW, 4096, 1.5),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, math.inf, math.inf),
        (f"5:cpu,cpuacct:/\n4:memory:/{JOB}\n0::/", OLD, 8192, math.inf),
        ("4:memory:/docker/abc\n1:cpu:/docker/abc", CONTAINER, 2048, 2),  # it sees its own group as the top
    ],
)
def test_the_caps_of_a_batch_job_or_container(tmp_path, membership, files, memory, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (memory_cap(tmp_path), core_cap(tmp_path)) == (memory, cores)


def test_a_system_without_control_groups_has_no_caps(tmp_path):
    assert memory_cap(tmp_path) == core_cap(tmp_path) == math.inf
