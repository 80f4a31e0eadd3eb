"""Numba's functions as a WebAssembly module.

Numba must have left them unoptimised (NUMBA_OPT=0): its optimiser would build in the size of this
machine's pointers. They are optimised here instead, for the machine that will run them.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from stream_seg.models.jit import Function, routine

TRIPLE = "wasm32-unknown-unknown"
# Every browser has had these since Safari 16.4.
FEATURES = "+simd128,+bulk-memory,+bulk-memory-opt,+nontrapping-fptoint,+sign-ext"
STACK_BYTES = 1 << 18

_INLINED: list[str] = []


def inlined_later(function: Function) -> Function:
    """In place of `inlined`. Numba's own inlining would double the size of the search."""
    parts = *function.__module__.split("."), function.__name__
    _INLINED.append("_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "B")
    return routine(function)


def webassembly(exports: dict[str, Any]) -> bytes:
    """Of these `cfunc`s. What they call but do not define is imported from `env`."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(TRIPLE)
    machine = target.create_target_machine("mvp", FEATURES, opt=3, codemodel="default")
    module, *others = (_retargeted(name, each, machine) for name, each in exports.items())
    for other in others:
        module.link_in(other)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exports:
            value.linkage = "internal"
            if value.is_function and (attribute := _attribute_for(value.name)):
                value.add_function_attribute(attribute)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return _linked(machine.emit_object(module), [*exports])


def _attribute_for(name: str) -> str | None:
    """Only the search is optimised for speed alone. As one huge function it would run slower."""
    if re.match(r"_ZN(3web|10stream_seg(5codec|3ink|6engine6tracks|6models\d+course))", name):
        return "optsize"
    if name.startswith(tuple(_INLINED)):
        return "alwaysinline"
    return "noinline" if name.startswith("_ZN10stream_seg6engine") else None


def _retargeted(name: str, function: Any, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    text = re.sub(rf'@"?{re.escape(function.native_name)}"?', f"@{name}", function.inspect_llvm())
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    return module


def _linked(code: bytes, names: list[str]) -> bytes:
    linker = ["wasm-ld"] if shutil.which("wasm-ld") else [sys.executable, "-mziglang", "wasm-ld"]
    options = ["--no-entry", "--allow-undefined", "--strip-all", "--compress-relocations"]
    # With the stack first, running out of it is an error and spoils no data.
    options += ["--stack-first", f"-zstack-size={STACK_BYTES}"]
    options += [f"--export={name}" for name in (*names, "__heap_base")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.o").write_bytes(code)
        subprocess.run([*linker, *options, "in.o", "-o", "out.wasm"], cwd=folder, check=True)
        return Path(folder, "out.wasm").read_bytes()
