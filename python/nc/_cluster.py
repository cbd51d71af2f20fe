"""Spreads the candidates of `nc tune` over the workers of a Dask cluster."""

import os
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

from . import _native

try:
    import distributed
except ImportError:
    raise ImportError(
        "`--scheduler` needs Dask: pip install 'nc-compiler[dask]'"
    ) from None

dask: Any = distributed

# How long to wait for a worker, once there is none of the right kind.
PATIENCE_SECONDS = 60

# On a worker: the bench of each search, and the directory that holds its files.
BENCHES: dict[str, tuple[_native.Bench, tempfile.TemporaryDirectory[str]]] = {}


def kind_of_worker() -> tuple[str, str]:
    return _native.processor(), _native.VERSION


def set_up(key: str, words: list[str], directory: str, files: dict[str, bytes]) -> None:
    root = tempfile.TemporaryDirectory(prefix="nc-tune-")
    Path(root.name + directory).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = Path(root.name + os.path.abspath(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    BENCHES[key] = _native.Bench(words, root.name, directory), root


def trial(key: str, task: str) -> str:
    return BENCHES[key][0].trial(task)


def clean_up(key: str) -> None:
    if key in BENCHES:
        BENCHES.pop(key)[1].cleanup()


class Cluster:
    """Uses the workers that have the commonest processor, and this version of nc."""

    def __init__(self, address: str, words: list[str], files: list[Path]) -> None:
        self.client = dask.Client(address, set_as_default=False)
        self.key = uuid.uuid4().hex
        self.job = (
            words,
            os.getcwd(),
            {os.path.abspath(file): Path(file).read_bytes() for file in files},
        )
        self.kinds: dict[str, object] = {}
        self.chosen: object = None
        self.peers: set[str] = set()

    @property
    def width(self) -> int:
        return max(1, len(self.peers))

    def enlist(self) -> None:
        """Brings `peers` up to date, and waits until there is one."""
        start = time.monotonic()
        while True:
            workers = set(self.client.nthreads())
            if strangers := list(workers - set(self.kinds)):
                self.kinds |= self.client.run(
                    kind_of_worker, workers=strangers, on_error="return"
                )
            usable = [
                kind
                for kind in map(self.kinds.get, workers)
                if isinstance(kind, tuple) and kind[1] == _native.VERSION
            ]
            self.chosen = (
                self.chosen or next(iter(Counter(usable).most_common(1)), [None])[0]
            )
            alike = {
                worker
                for worker in workers
                if self.chosen and self.kinds.get(worker) == self.chosen
            }
            if newcomers := list(alike - self.peers):
                for worker, outcome in self.client.run(
                    set_up, self.key, *self.job, workers=newcomers, on_error="return"
                ).items():
                    if isinstance(outcome, OSError):
                        alike.remove(worker)
                    elif isinstance(outcome, Exception):
                        raise outcome
            self.peers = alike
            if alike:
                return
            if time.monotonic() - start > PATIENCE_SECONDS:
                raise RuntimeError(
                    f"for {PATIENCE_SECONDS} s there has been no worker with nc {_native.VERSION} on the same processor"
                )
            time.sleep(0.5)

    def run(self, tasks: list[str]) -> list[str]:
        """Each worker has one task at a time. That of a worker which is lost goes to another."""
        results: dict[int, str] = {}
        running: dict[str, tuple[int, Any]] = {}
        while len(results) < len(tasks):
            self.enlist()
            for worker in running.keys() - self.peers:
                running.pop(worker)[1].cancel()
            waiting = (
                set(range(len(tasks)))
                - results.keys()
                - {number for number, _ in running.values()}
            )
            for number, worker in zip(
                sorted(waiting), self.peers - running.keys(), strict=False
            ):
                running[worker] = (
                    number,
                    self.client.submit(
                        trial, self.key, tasks[number], workers=[worker], pure=False
                    ),
                )
            for worker, (number, future) in list(running.items()):
                try:
                    results[number] = future.result(timeout=0.5)
                    del running[worker]
                except TimeoutError:
                    pass
                except dask.KilledWorker:
                    del running[worker]
        return [results[number] for number in range(len(tasks))]

    def close(self) -> None:
        with self.client:
            self.client.run(clean_up, self.key, on_error="ignore")
