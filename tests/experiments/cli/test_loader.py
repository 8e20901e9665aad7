"""Commands in one process share what Hydra composes of hstar's own files. That must never be stale."""

import os
import shutil

from experiments import CONF
from experiments.config.loader import Loader


def test_an_edit_of_a_built_in_file_is_seen_in_the_same_process(tmp_path, monkeypatch):
    conf = shutil.copytree(CONF, tmp_path / "conf")
    monkeypatch.setattr("experiments.config.loader.CONF", conf)
    assert "weight" not in Loader({}).files({"search": "idastar"})["search"]
    with (edited := conf / "search/idastar.yaml").open("a") as file:
        file.write("weight: 7\n")
    os.utime(edited, (1, 1))
    assert Loader({}).files({"search": "idastar"})["search"]["weight"] == 7


def test_the_working_folder_is_that_of_the_command(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert Loader({}).files({})["hydra"]["runtime"]["cwd"] == str(tmp_path / name)
