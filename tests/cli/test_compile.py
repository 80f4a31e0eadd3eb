import subprocess
import sys

PART_OF_OTHERS = {"stream_seg.models.circle_mle._newton_pass"}  # only kernels call it
# In a process of its own, where no other test has called a kernel.
UNUSED_KERNELS = """if True:
    import importlib, pkgutil, stream_seg, stream_seg.adapters, stream_seg.models
    from stream_seg.cli.rehearsals import REHEARSALS
    from stream_seg.models.jit import KERNELS
    for package in stream_seg, stream_seg.adapters, stream_seg.models:
        for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
            if "@kernel" in open(module.module_finder.find_spec(module.name).origin).read():
                importlib.import_module(module.name)
    for rehearsal in REHEARSALS.values():
        rehearsal.use()
    assert len(KERNELS) > 20
    print(*sorted(f"{k.__module__}.{k.__name__}" for k in KERNELS if not k.signatures))
"""


def test_every_kernel_is_compiled_and_none_again():
    command = [sys.executable, "-m", "stream_seg", "compile"]
    last = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    done, of = last[-1].split()[0].split("/")
    assert done == of
    later = subprocess.run([sys.executable, "-c", UNUSED_KERNELS], capture_output=True, text=True)
    assert ({*later.stdout.split()} - PART_OF_OTHERS, later.stderr) == (set(), "")


def test_with_nowhere_to_keep_the_code_it_says_so():
    script = "import os, sys, stream_seg.cli as c; os.access = lambda *_: 0; sys.exit(c.main())"
    done = subprocess.run([sys.executable, "-c", script, "compile"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "NUMBA_CACHE_DIR" in done.stderr
