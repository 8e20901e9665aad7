import math

import pytest

from search.memory import group_limit

JOB = "slurm/uid_1/job_2"


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        (f"0::/{JOB}/step_0", {f"{JOB}/step_0/memory.max": "max", f"{JOB}/memory.max": 4096}, 4096),
        ("0::/", {"memory.max": "max"}, math.inf),
        (
            f"5:cpu,cpuacct:/\n4:memory:/{JOB}\n0::/",
            {f"memory/{JOB}/memory.limit_in_bytes": 8192, "memory/memory.limit_in_bytes": 2**63 - 4096},
            8192,
        ),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 2048}, 2048),  # its own group is the top
    ],
)
def test_the_cap_of_a_batch_job_or_container(tmp_path, membership, files, limit):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert group_limit(tmp_path) == limit


def test_a_system_without_control_groups_has_no_cap(tmp_path):
    assert group_limit(tmp_path) == math.inf
