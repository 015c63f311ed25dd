"""Spreading runs over a Dask cluster. Workers execute the same `Run` as a local comparison."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from mors_core.errors import MorsError
from mors_core.metrics.metric import Metric
from mors_core.records import Dataset
from mors_tools import cache
from mors_tools.study.choice import Choice
from mors_tools.study.runs import Findings, Run

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


def _on_worker(
    run: Run, metrics: tuple[Metric, ...], code: str, with_lists: bool, dataset: Dataset
) -> tuple[Findings, Choice | None]:
    if code != cache.CODE:
        raise MorsError("A worker has other MORS code than this machine. Install the same on all.")
    run = replace(run, dataset=dataset)
    return run.findings(metrics), run.choice if with_lists else None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise MorsError('--scheduler needs Dask. Install it: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise MorsError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "its address, such as tcp://127.0.0.1:8786."
        ) from None
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise MorsError(f"{address} has no workers. Start some with `dask worker`.") from None
    return client


def measure_on_cluster(
    address: str, runs: list[Run], metrics: tuple[Metric, ...], *, with_lists: bool
) -> Iterator[tuple[int, Findings]]:
    """Yield each run's number and metrics. Each is cached on arrival, so a rerun resumes."""
    with _connect(address) as client, warnings.catch_warnings():
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task, not scattered: the scheduler keeps it, so it outlives any worker.
        dataset = runs[0].dataset
        data = client.submit(lambda: dataset, pure=False)
        pending = {}
        for number, run in enumerate(runs):
            is_own = run.is_own or any(metric.is_own for metric in metrics)
            keys = [] if is_own else [run.findings_key(metrics), *[run.lists_key] * with_lists]
            if keys and None not in (kept := [*map(cache.fetch, keys)]):
                yield number, kept[0]
                continue
            bare = replace(run, dataset=None)  # type: ignore[arg-type]
            job = partial(_on_worker, bare, metrics, cache.CODE, with_lists)
            pending[client.submit(job, data, pure=False, priority=-number)] = number, keys
        for future in as_completed(pending, loop=client.loop):
            number, keys = pending.pop(future)
            try:
                results = future.result()
            except (KilledWorker, FutureCancelledError, OSError) as error:
                lost = f"{runs[number].method.name} ({type(error).__name__})"
                raise MorsError(
                    f"The cluster lost a run of {lost}. Check the scheduler and the workers' "
                    "memory, then rerun: finished runs are kept."
                ) from None
            for key, result in zip(keys, results):
                cache.store(key, result)
            yield number, results[0]
