import sys
from importlib import import_module

SUITES = [
    "engine",
    "interfaces",
    "command",
    "readers",
    "writers",
    "pictures",
    "notes",
    "jobs",
    "circles",
    "shapes",
    "measures",
    "tracks",
    "packing",
    "plotters",
    "figures",
    "copies",
    "package",
    "browser",
    "live",
    "pad",
]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"no benchmark called {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    for suite in sys.argv[1:] or SUITES:
        print(f"\n# {suite}\n", flush=True)
        import_module(f"benchmarks.{suite}").main()
