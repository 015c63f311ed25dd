"""The outputs stored in notebooks/ are those of today's code on MovieLens 1M."""

import re

import pytest

from mors_core import notebook as public
from mors_tools.book.sources import ROOT, chapter_names, code_cells, read_notebook, stored_path
from tests.regenerate import execute_edition, first_seed_digest, reference_digest


def texts(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    return [one.get("text") or one.data["text/plain"] for one in outputs]


@pytest.mark.parametrize("name", chapter_names())
def test_published_since_the_code_or_its_results_on_the_demo_changed(name):
    stored = read_notebook(stored_path(name))
    assert stored.metadata.get("mors_reference") == reference_digest(name), "run: make publish"
    assert all(cell.execution_count for cell in code_cells(stored))
    stamp = next(text for text in texts(stored) if text.startswith("Computed on "))
    assert stamp.startswith("Computed on " + ("bookshop" if name == "own-data" else "MovieLens 1M"))
    assert re.search(r"with (seed 0|seeds 0, 1, 2(, 3, 4)?) and default settings", stamp)
    assert not re.search(
        r"/(home|root|tmp|Users)/|start_time", str([texts(stored), stored.metadata])
    )
    for cell in code_cells(stored):
        if re.fullmatch(r'code_of\("[^()]*\)', cell.source):
            source = eval(cell.source, {"code_of": public.code_of})._repr_markdown_()
            assert cell.outputs[0].data["text/markdown"] == source, "run: make publish"


def test_the_front_page_is_what_the_code_gives(data_dir):
    fresh = execute_edition("published", "index")["index"]
    assert texts(fresh) == texts(read_notebook(stored_path("index"))), "run: make publish"


def test_the_first_seed_gives_what_it_did_when_the_results_were_published(data_dir):
    stored = read_notebook(stored_path("results"))
    assert stored.metadata["mors_first_seed"] == first_seed_digest(), "run: make publish"


def test_readme_repeats_the_front_pages_figures():
    figures = re.findall(r"[\d.]+%", texts(read_notebook(stored_path("index")))[0])
    readme = re.findall(r"[\d.]+%", (ROOT / "README.md").read_text("utf-8"))
    assert figures and set(figures) <= set(readme)
