"""Refresh the outputs kept in a checkout: `python -m tests.regenerate EDITION`.

`published` executes the chapters on MovieLens 1M in place. `reference` executes them on the
demo, and keeps the code and what it prints in `tests/reference`, which nbval holds the code to.
"""

import base64
import sys
from copy import deepcopy

import mors_core as mors
from mors_core.errors import MorsError
from mors_tools.book.executing import execute_chapters
from mors_tools.book.sources import (
    ROOT,
    Notebook,
    chapter_names,
    code_cells,
    read_notebook,
    source_digest,
    stored_path,
    tags,
    write_notebook,
)
from mors_tools.cache import digest

DATA = {"published": "ml-1m", "reference": "demo"}
REFERENCE = ROOT / "tests" / "reference"


def without_injected(notebook: Notebook) -> Notebook:
    """Drop papermill's cell, so that a stored chapter reruns on the demo, offline."""
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in tags(cell)]
    for count, cell in enumerate(code_cells(notebook), 1):
        for counted in (cell, *(one for one in cell.outputs if "execution_count" in one)):
            counted.execution_count = count
    return notebook


def execute_edition(edition: str, chapters: str | None = None) -> dict[str, Notebook]:
    paths = {name: stored_path(name) for name in chapter_names(chapters)}
    executed = execute_chapters(paths, {"dataset": DATA[edition]}, edition=edition)
    return {name: without_injected(notebook) for name, notebook in executed.items()}


def as_reference(notebook: Notebook) -> Notebook:
    """The code cells alone, with their outputs as plain text."""
    notebook = deepcopy(notebook)
    notebook.cells = code_cells(notebook)
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = str(number), {}
        for output in cell.outputs:
            if "data" in output:
                output.data, output.metadata = {"text/plain": output.data["text/plain"]}, {}
    return notebook


def reference_digest(chapter: str) -> str:
    """Changes with a chapter's code or its results on the demo. Then the published are stale."""
    return digest((REFERENCE / f"{chapter}.ipynb").read_text("utf-8"))


def first_seed_digest() -> str:
    """Of the usual comparison on MovieLens 1M, which the results chapter repeats on five seeds."""
    return digest(mors.format_table(mors.compare(mors.load(DATA["published"]))))


def _first_picture(notebook: Notebook) -> bytes:
    outputs = [output.get("data", {}) for cell in code_cells(notebook) for output in cell.outputs]
    return base64.b64decode(next(data["image/png"] for data in outputs if "image/png" in data))


def regenerate(edition: str, chapters: str | None = None) -> None:
    for name, notebook in execute_edition(edition, chapters).items():
        if source_digest(notebook) != source_digest(read_notebook(stored_path(name))):
            raise MorsError(f"{stored_path(name)} was edited during the run. Run this again.")
        if edition == "reference":
            write_notebook(as_reference(notebook), REFERENCE / f"{name}.ipynb")
            continue
        notebook.metadata["mors_reference"] = reference_digest(name)
        if name == "results":
            notebook.metadata["mors_first_seed"] = first_seed_digest()
        write_notebook(notebook, stored_path(name))
        if name == "index":
            (ROOT / "book" / "headline.png").write_bytes(_first_picture(notebook))


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3 or sys.argv[1] not in DATA:
        sys.exit("Give published or reference, and then chapters such as data,results if not all.")
    try:
        regenerate(*sys.argv[1:])
    except MorsError as error:
        sys.exit(f"Error: {error}")
