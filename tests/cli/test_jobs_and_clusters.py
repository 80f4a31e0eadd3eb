import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster
from generated_files import SEGMENT, events, ndjson

from stream_seg.cli import main
from stream_seg.cli.pipeline import tasks, workers


def segment(*words, **options):
    done = subprocess.run([*SEGMENT, *words], capture_output=True, timeout=300, **options)
    return done.returncode, done.stdout, done.stderr.splitlines()


def start(*words, **options):
    """A run that has written its first line, and waits for the rest to be read."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    process = psutil.Popen([*SEGMENT, *words], **pipes, **options)
    return process, process.stdout.readline()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A large file, one that is damaged half way, and many small ones with no ids."""
    folder = tmp_path_factory.mktemp("jobs")
    lines = ndjson(folder / "large.ndjson", 600_000).read_text().splitlines(keepends=True)
    (folder / "damaged.ndjson").write_text("".join([*lines[:100], '{"drawing": [\n', *lines[:200]]))
    (folder / "small").mkdir()
    for number in range(20):
        (folder / "small" / f"{number}.csv").write_text(f"x,y\n0,0\n{number},5\n9,9\n")
    return folder


FILES = ("large.ndjson", "damaged.ndjson", "absent.ndjson", "small")


@pytest.fixture(scope="module")
def alone(folder):
    segment("damaged.ndjson", "small", cwd=folder)  # so that no later run says it is compiling
    status, out, errors = result = segment(*FILES, "--jobs", "1", cwd=folder)
    assert (status, len(events(out, "drawing")), len(errors)) == (1, 920, 3)
    assert b"damaged.ndjson, line 101" in errors[0]
    return result


@pytest.mark.parametrize("words", [[], ["--jobs", "2"]])
def test_threads_and_processes_give_the_bytes_and_messages_of_one(folder, alone, words):
    assert segment(*FILES, *words, cwd=folder, env=os.environ | {"NUMBA_NUM_THREADS": "3"}) == alone


def test_so_they_do_from_a_pipe(tmp_path, folder, alone):
    words = ["small", "-", "--format", "csv"]
    options = {"cwd": folder, "input": ndjson(tmp_path / "ink.ndjson", 3000).read_bytes()}
    one = segment(*words, **options)
    assert one[0] == 0
    assert segment(*words, "--jobs", "2", **options) == one


def test_so_they_do_for_a_large_table_with_time_and_pressure(tmp_path, alone):
    rows = (f"{n // 900},{n // 90},{n % 90},{n * n % 17},{n},{n % 5 + 1}\n" for n in range(70_000))
    (tmp_path / "ink.csv").write_text("page,stroke,x,y,time,pressure\n" + "".join(rows))
    one = segment("ink.csv", "--effort", "fast", cwd=tmp_path)
    assert len(events(one[1], "drawing")) == 78
    assert segment("ink.csv", "--effort", "fast", "--jobs", "2", cwd=tmp_path) == one


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize(
    "words",
    [
        *(
            f"segment ink small --format {format}"
            for format in ("sseg", "svg", "png", "pdf", "dxf")
        ),
        "segment ink small --format gcode --size 100",
        "convert saved.sseg saved.jsonl --format csv",
        "figures ink small",
        "measure ink small",
    ],
)
def test_every_command_and_format_gives_the_same_in_workers_and_on_a_cluster(
    cli, scheduler, folder, tmp_path, monkeypatch, capfd, words
):
    monkeypatch.chdir(tmp_path)
    os.symlink(folder / "small", "small")
    for seed in range(3):
        ndjson(tmp_path / "ink" / f"{seed}.ndjson", 2500, 10 * seed)
        with open(f"ink/{seed}.ndjson", "a") as file:
            file.write("\n" * tasks.LEAST_TASK_BYTES)  # so that each is a task
    for name in ("saved.sseg", "saved.jsonl") if "convert" in words else ():
        assert main(["segment", "ink", "-o", name]) == 0
    output = "alone.jsonl" if "figures" in words else "alone.csv"
    assert main([*words.split(), "-o", output, "--jobs", "1"]) == 0
    (alone,), summary = tmp_path.glob("alone.*"), capfd.readouterr().err.splitlines()[-1]
    for number, way in enumerate([[], ["--jobs", "2"], ["--scheduler", scheduler]]):
        done = cli(*words.split(), "-o", other := alone.with_stem(str(number)), *way)
        assert (done.returncode, done.stderr.splitlines()[-1]) == (0, summary)
        assert other.read_bytes() == alone.read_bytes()


def test_only_a_window_of_tasks_is_taken_ahead_of_the_output():
    taken = []
    with ThreadPoolExecutor(2) as pool:
        results = workers.in_order(pool, 2, str, (taken.append(n) or n for n in range(100)))
        for number, result in enumerate(results):
            assert result == str(number)
            assert len(taken) <= number + 8


def test_a_killed_local_worker_is_one_line(folder, alone):
    process, _ = start(*FILES, "--jobs", "2", cwd=folder)
    for child in process.children(recursive=True):
        child.kill()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert errors.splitlines() == [b"stream-seg: a worker process died, perhaps for want of memory"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_workers_do_not_outlive_the_command(folder, alone, how):
    process, _ = start(*FILES, "--jobs", "2", cwd=folder)
    assert len(process.children(recursive=True)) >= 2
    process.send_signal(how)
    _, errors = process.communicate(timeout=60)  # the pipes close once the workers are gone too
    assert b"Traceback" not in errors


def test_a_cluster_in_another_folder_gives_the_same_though_a_worker_is_killed(folder, alone):
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        pids = client.run(os.getpid)
        process, first = start(*FILES, "--scheduler", cluster.scheduler_address, cwd=folder)
        busiest = max(pids, key=lambda worker: len(client.processing()[worker]))
        os.kill(pids[busiest], signal.SIGKILL)
        rest, errors = process.communicate(timeout=300)
        assert busiest not in client.nthreads()
    assert (process.returncode, first + rest, errors.splitlines()) == alone


def test_a_scheduler_that_does_not_answer_is_one_line(folder, capfd, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert main(["segment", str(folder / "small"), "--scheduler", address]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert address in line
