"""The second layer's products: the instructions that each processor gets, and their sums."""

import re

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from heuristics.networks.small.dot_products import MultiplyAdd, dot_products, emit, multiply_add
from heuristics.networks.small.vectors import pick, store
from search.jit import Kernel

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"


def assembly(triple, cpu, features, length=128):
    """Of a function (x, w, out)."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module = ir.Module()
    module.triple, pointer = triple, ir.IntType(8).as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer] * 3), "dots")
    builder = ir.IRBuilder(function.append_basic_block())
    x, w, out = function.args
    sums = emit(builder, x, w, length, multiply_add(features))
    builder.store(sums, builder.bitcast(out, sums.type.as_pointer()), align=1)
    builder.ret_void()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=3)
    parsed, passes = llvm.parse_assembly(str(module)), llvm.create_pipeline_tuning_options(3)
    passes = llvm.create_pass_builder(machine, passes)
    passes.getModulePassManager().run(parsed, passes)
    return machine.emit_assembly(parsed)


@pytest.mark.parametrize(
    ("triple", "cpu", "features", "instruction"),
    [
        (X86, "skylake", "+avx2", "vpmaddubsw"),
        (X86, "znver3", "+avx2", "vpmaddubsw"),
        (X86, "alderlake", "+avx2,+avxvnni", "vpdpbusd"),
        (X86, "icelake-server", "+avx2,+avx512bw,+avx512vnni", "vpdpbusd"),
        (ARM, "cortex-a78", "+dotprod", "sdot"),
    ],
)
def test_a_processor_gets_its_multiply_add(triple, cpu, features, instruction):
    used = set(re.findall(r"^\t(?:\{vex\}\t)?(\w+)", assembly(triple, cpu, features), re.MULTILINE))
    assert instruction in used and not used & {"vpmulld", "mul", "mla"}


def four_products_a_lane(builder, sums, x, w):
    """What x86's instructions do, on any processor."""
    wide = ir.VectorType(ir.IntType(32), x.type.count)
    products = builder.mul(builder.zext(x, wide), builder.sext(w, wide))
    for first in range(4):
        sums = builder.add(sums, pick(builder, products, products, range(first, wide.count, 4)))
    return sums


@pytest.mark.parametrize("features", [None, "+avx2", "+avx512bw,+avx512vnni"])
def test_the_products_are_exact_at_the_extremes(features, monkeypatch):
    if features:
        _, lanes, rows = multiply_add(features)
        monkeypatch.setattr(
            "heuristics.networks.small.dot_products.multiply_add",
            lambda _: MultiplyAdd(four_products_a_lane, lanes, rows),
        )
    rng, dots, out = np.random.default_rng(0), dot_products.__wrapped__(64), np.empty(16, np.float32)
    x, w = rng.integers(0, 128, (4, 64), np.int8), rng.integers(-127, 128, (4, 64), np.int8)
    x[0], w[0], w[1] = 127, 127, -127
    Kernel(lambda x, w, out: store(out, 0, dots(x, 0, w, 0)))(x.ravel(), w.ravel(), out)
    assert out.tolist() == (x.astype(int) @ w.astype(int).T).ravel().tolist()
