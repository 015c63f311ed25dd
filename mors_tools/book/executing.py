"""Executing chapters with papermill."""

import logging
import os
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jupyter_core.utils import run_sync
from loky import ProcessPoolExecutor, as_completed

from mors_core.errors import MorsError
from mors_tools.book.kernels import Kernel
from mors_tools.book.sources import Notebook, read_notebook, stored_path, tags


def _tidy(notebook: Notebook) -> Notebook:
    """Drop papermill's timestamps and paths, and anything printed to standard error."""
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
    }
    for cell in notebook.cells:
        for key in ("papermill", "execution", *(() if tags(cell) else ("tags",))):
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


@cache
def _workers_kernel(scratch: str) -> Kernel:
    """Chapters take turns on it, since importing the libraries takes longer than most of them."""
    own, client = Path(scratch, str(os.getpid())), "jupyter_client.asynchronous.AsyncKernelClient"
    return Kernel(own, connection_file=f"{own}.json", client_class=client)


def _execute(name: str, path: Path, parameters: dict[str, Any], scratch: str) -> Notebook:
    import papermill

    # Parameters are checked before this, and a chapter takes more than its first cell names.
    logging.getLogger("papermill").setLevel(logging.ERROR)
    kernel = _workers_kernel(scratch)
    try:
        notebook = papermill.execute_notebook(
            read_notebook(path),
            None,
            parameters,
            kernel_name="python3",
            km=kernel,
            progress_bar=False,
            coalesce_streams=True,
            # An open task may be out of reach on a reader's data, which must not stop the book.
            skip_cells_with_tag="check" if os.environ["MORS_EDITION"] == "own" else "",
        )
    except papermill.PapermillExecutionError as error:
        first_line = next(iter(error.source.strip().splitlines()), "")[:70]
        raise MorsError(
            f"Chapter {name} failed in code cell {error.exec_count} ({first_line}): "
            f"{error.ename}: {error.evalue}"
        ) from None
    except RuntimeError as error:
        raise MorsError(f"Chapter {name} stopped: {error}. Is memory short?") from None
    if path == stored_path(name):
        forget = run_sync(kernel.connection.execute_interactive)
        forget("get_ipython().reset()", silent=True)
    else:
        # A reader's own cells may have changed the libraries themselves.
        kernel.restart_kernel(now=True)
    return _tidy(notebook)


def execute_chapters(
    paths: Mapping[str, Path], parameters: dict[str, Any], at_once: int = 2, edition: str = "own"
) -> dict[str, Notebook]:
    """Execute notebooks in worker processes. One that fails stops all, and is named."""
    # The last chapters take longest. With them first, no core is left idle at the end.
    order = reversed(list(paths))
    # Chapters share the cores, and idle threads that spin would take them from each other.
    env = {"MORS_EDITION": edition, "OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}
    executor = ProcessPoolExecutor(min(at_once, len(paths)), env=env)
    executed = {}
    with tempfile.TemporaryDirectory() as scratch:
        try:
            jobs = {executor.submit(_execute, n, paths[n], parameters, scratch): n for n in order}
            for job in as_completed(jobs):
                executed[jobs[job]] = job.result()
                print(f"[{len(executed)}/{len(paths)}] {jobs[job]}", file=sys.stderr)
        finally:
            # This ends the workers' kernels too.
            executor.shutdown(kill_workers=True)
    return executed
