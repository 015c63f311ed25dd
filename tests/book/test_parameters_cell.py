"""A chapter's parameters, as a student changes them in JupyterLab and as papermill passes them."""

import inspect
import sys
from textwrap import dedent

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mors_core import MorsError
from mors_core.compiled import as_record
from mors_core.notebook import code_of, open_chapter
from mors_core.reranking.searches.draws import random_stream
from mors_core.reranking.searches.wang import Wang, moead
from mors_tools.book.html_book import _for_readers
from mors_tools.book.listings import ALGORITHMS
from mors_tools.book.sources import code_cells, read_notebook, stored_path
from mors_tools.study.methods import METHODS
from tests.helpers import command

LAST = "\nparameters = cell_parameters()"
OPEN = "study = open_chapter(parameters)"


@pytest.fixture
def run(monkeypatch):
    """Run cells in one IPython session, and return its `study`."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))

    def run(*cells):
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return shell.user_ns.get("study")

    run("from mors_core.notebook import cell_parameters, open_chapter")
    yield run
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("# my own note\ntest_shrae = 0.5" + LAST, "Did you mean 'test_share'"),
        ("k: 5" + LAST, "Line 1 of the parameters"),
        ("k = 5" + LAST + "\nneighbors = 40", "Did you mean 'neighbours'"),
        ("k = 5" + LAST + "\n" + OPEN, "in a cell below"),
        ("k = True" + LAST, "k=True"),
    ],
)
def test_a_mistake_is_refused(run, cell, message):
    with pytest.raises(MorsError, match=message):
        run(cell, OPEN)


def test_only_the_cell_as_it_stands_counts(run):
    study = run("items, test, pool = [1], 2, 3", "neighbours = 40\nk = 2 + 3" + LAST, "k = 7", OPEN)
    assert study.parameters == {"k": 5, "neighbours": 40} and not study.data_options
    assert run("k = 5" + LAST, OPEN).parameters == {"k": 5}


def test_results_of_earlier_parameters_are_refused(run):
    study = run("k = 5" + LAST, OPEN, "k = 5" + LAST)
    assert study.run("popular").settings.k == 5
    run("k = 6" + LAST)
    with pytest.raises(MorsError, match="Run the cells below"):
        study.run("popular")
    assert run(OPEN).run("popular").settings.k == 6


def test_papermills_cell_counts_only_straight_after(run):
    injected = '# Parameters\nk = "5"\nseeds = "[1,2]"\nneighbours = 3\n'
    study = run("k = 10" + LAST, injected, OPEN)
    assert (study.parameters, study.seeds) == ({"k": 5, "neighbours": 3}, [1, 2])
    assert run("k = 10" + LAST, OPEN, injected, OPEN).parameters == {"k": 10}


def test_a_line_may_stand_anywhere_in_the_cell(run):
    assert run(LAST + "\nneighbours = 40", OPEN).parameters == {"neighbours": 40}
    assert run("import os\nk = 5" + LAST + "\nimport math", OPEN).parameters == {"k": 5}


def test_a_mended_cell_leaves_nothing_of_its_mistake(run):
    with pytest.raises(MorsError):
        run("kk = 5\nprint(kk)" + LAST, OPEN)
    assert run("k = 5" + LAST, OPEN).parameters == {"k": 5}
    assert not run("events = get_ipython().events.callbacks", "study = events['post_run_cell']")


def test_the_book_shows_the_parameters_that_were_used(tmp_path, small):
    small.frame().to_csv(tmp_path / "mine.csv", index=False)
    given = {"ratings": tmp_path / "mine.csv", "seeds": "3,4", "k": "5", "ridge": 9}
    study = open_chapter(given | {"providers": "self"}, most_seeds=1)
    study.other_data = [small]
    html, metadata = study._repr_html_()
    assert f"{study.dataset.label}; {small.label}, with seed 3 and" in html

    notebook = read_notebook(stored_path("data"))
    notebook.cells = code_cells(notebook)[:2]
    notebook.cells[1].outputs[0].metadata = {"text/html": metadata}
    shown = {}
    exec(_for_readers(notebook).cells[0].source, {}, shown)
    used = {"ratings": "mine.csv", "providers": "self", "seeds": "3", "k": 5, "ridge": 9}
    assert {name: shown[name] for name in used} == used and shown["dataset"] is None


def test_settings_carry_over_to_other_data(small):
    study = open_chapter({"k": 3, "seeds": "4,5"}, small)
    assert study.dataset is small and study.seeds == [4, 5] and not study.is_published
    assert study.run("popular", "all-items").lists()["rank"].max() == 3


@pytest.mark.parametrize("name", METHODS)
def test_listing_is_the_packages_own_source(name):
    top = ALGORITHMS.get(name, "fit").split()[0]
    source = dedent(inspect.getsource(getattr(code_of(name), top)))
    assert source.splitlines()[-1] in code_of(name)._repr_markdown_()


def test_a_step_takes_lists_and_refuses_a_wrong_index():
    wang, child = code_of("wang"), [0, 0, 0]
    wang.one_point_crossover([1, 2, 3], [4, 5, 6], 1, child)
    assert child == [1, 5, 6]
    with pytest.raises(IndexError):
        wang.one_point_crossover([1, 2, 3], [4], 1, child)
    with pytest.raises(IndexError):
        wang.totals(np.zeros((3, 2)), np.array([0, 10**9]))


def test_a_step_gives_in_python_what_it_gives_compiled():
    costs, settings = np.random.default_rng(0).random((12, 2)), as_record(Wang(evaluations=200))
    fronts = [
        one(costs, 3, settings, random_stream(1)).result() for one in (moead, code_of("wang").moead)
    ]
    assert len(fronts[0].lists) > 1 and np.array_equal(fronts[0].lists, fronts[1].lists)


def test_steps_are_found_by_name():
    assert "def recall(" in code_of("precision", "precision", "recall")._repr_markdown_()
    with pytest.raises(MorsError, match="Did you mean 'gini'"):
        code_of("provider_gini", "ginni")


@pytest.mark.slow
def test_plain_papermill_takes_good_parameters_and_refuses_bad(tmp_path):
    papermill, out = [sys.executable, "-m", "papermill"], tmp_path / "out.ipynb"
    options = {"JUPYTER_PREFER_ENV_PATH": "1", "program": papermill, "cwd": tmp_path}
    done = command(stored_path("data"), out, "-p", "neighbors", 5, **options)
    assert done.returncode and "Did you mean 'neighbours'" in done.stderr
    done = command(stored_path("data"), out, "-p", "moves", 4, "-p", "seeds", 7, **options)
    assert done.returncode == 0 and "with seed 7 and moves=4" in str(read_notebook(out))
