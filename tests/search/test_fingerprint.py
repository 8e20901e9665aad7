"""A fingerprint follows each edit that could change a result, and nothing else."""

import random
from pathlib import Path

import numpy as np
import pytest

from search.component import Component
from search.user_code.fingerprint import fingerprint
from search.user_code.loading import fresh_imports, load_target

IMPORTS = "import dataclasses, os, types, numba, numpy as np, torch\n"
USES_G = "\ndef f(x): return g"
# `@@` marks the edit.
FORMS = {
    "torch.compile": "@torch.compile\ndef f(x): return x + @@",
    "numba.vectorize": "@numba.vectorize\ndef g(x): return x + @@" + USES_G,
    "np.vectorize": "@np.vectorize\ndef g(x): return x + @@" + USES_G,
    "jitclass": "@numba.experimental.jitclass([])\nclass g:\n def __init__(s): pass\n def m(s): return @@"
    + USES_G,
    "dataclass": "@dataclasses.dataclass\nclass A:\n w: int = dataclasses.field(compare=False)\ng = A(@@)"
    + USES_G,
    "metaclass": "class M(type):\n k = @@\nclass g(metaclass=M): pass" + USES_G,
    "private name": "__K = @@\ndef f(x): return __K",
    "read-only mapping": "g = types.MappingProxyType({'a': @@})" + USES_G,
    "view": "g = {'a': @@}.values()" + USES_G,
    "set that holds its owner": "class A: pass\ng = A()\ng.peers, g.k = {g}, @@" + USES_G,
    "seeded generator": "g = np.random.default_rng(2**100 + @@)" + USES_G,
    "unseeded generators": "g = np.random.default_rng(), np.random.RandomState(), @@" + USES_G,
    "global generators": "from random import choice\nfrom numpy.random import rand\ng = choice, rand, @@"
    + USES_G,
    "seeding on import": "torch.Generator().manual_seed(@@)\ndef f(x): return x",
    "environ": "from os import environ\ndef f(x): return environ.get('UNSET', @@)",
}


@pytest.fixture
def of_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of_file(text):
        Path("mine.py").write_text(IMPORTS + text)
        with fresh_imports([Path()]):
            return fingerprint(load_target("mine.f"))

    return of_file


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_counts_and_the_state_of_the_process_does_not(of_file, monkeypatch, form):
    first = of_file(FORMS[form].replace("@@", "1"))
    monkeypatch.setenv("UNRELATED", "1")
    random.random(), np.random.rand()
    assert first == of_file(FORMS[form].replace("@@", "1")) != of_file(FORMS[form].replace("@@", "2"))


def test_an_environment_variable_counts_if_the_code_names_it(of_file, monkeypatch):
    text = "def setting(name): return os.getenv(name)\ndef f(x): return setting('SCALE'), setting('RANK')"
    before = of_file(text)
    monkeypatch.setenv("RANK", "1")
    assert of_file(text) == before
    monkeypatch.setenv("SCALE", "2")
    assert of_file(text) != before


def test_a_networks_eval_does_not_reach_every_global(of_file):
    by_method, by_builtin = "def f(x): return x.eval().modules()\nK = ", "def f(x): return eval(x)\nK = "
    assert of_file(by_method + "1") == of_file(by_method + "2")
    assert of_file(by_builtin + "1") != of_file(by_builtin + "2")


def test_a_class_without_a_module_is_the_users():
    settings = []
    for value in (1, 2):
        exec(f"class A:\n k = {value}\ndef f(): return A.k", scope := {})
        settings += [str(Component("own", scope[name]).settings) for name in "Af"]
    assert len(set(settings)) == 4
