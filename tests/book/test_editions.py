import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
import pytest

import mors_core as mors
from mors_core import MorsError
from mors_tools.book import editions
from mors_tools.book.kernels import Kernel
from mors_tools.book.site import MANIFEST, replace_book
from mors_tools.book.sources import ROOT, read_notebook, write_notebook
from tests.helpers import command, kernels_for
from tests.regenerate import REFERENCE


@pytest.fixture
def built(monkeypatch):
    """The chapters last given to the HTML builder, which is skipped."""
    chapters = {}
    monkeypatch.setattr(editions, "build_html", lambda given, out: chapters.update(given) or out)
    return chapters


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_rebuilding_replaces_only_what_mors_wrote(write, tmp_path):
    html = tmp_path / "html"
    for name in ("index.html", "gone.html", "changed.html"):
        write(f"first/{name}", "old")
    replace_book(tmp_path / "first", html)
    mine = {"CNAME": "a", ".git/HEAD": "b", "_static/logo.svg": "c", "changed.html": "d"}
    for name, text in mine.items():
        write(f"html/{name}", text)
    new = {"index.html": "new", "_static/mors.css": "new"}
    for name, text in new.items():
        write(f"second/{name}", text)
    replace_book(tmp_path / "second", html)
    assert contents(html) == mine | new
    assert set(json.loads((html / MANIFEST).read_text())) == set(new)


def test_a_users_file_is_never_overwritten(write, tmp_path):
    write("new/search.html", "ours")
    write("html/search.html", "mine")
    with pytest.raises(MorsError, match=r"'search\.html', which MORS did not make"):
        replace_book(tmp_path / "new", tmp_path / "html")
    write("html/index.html", "mine")
    with pytest.raises(MorsError, match="did not make"):
        mors.render_book(tmp_path)
    write(f"html/{MANIFEST}", "")
    with pytest.raises(MorsError, match="Move that away"):
        replace_book(tmp_path / "new", tmp_path / "html")
    assert contents(tmp_path / "html") == {"search.html": "mine", "index.html": "mine"}


def test_tilde_is_the_home_folder(built, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert mors.render_book("~/book") == tmp_path / "book"
    mors.write_exercises("~/course", chapters="index")
    assert (tmp_path / "course" / "index.ipynb").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has only ports")
@pytest.mark.parametrize(("name", "transport"), [("s", "ipc"), ("s" * 100, "tcp")])
def test_a_kernel_takes_no_port_unless_its_folder_is_too_deep(name, transport):
    with tempfile.TemporaryDirectory() as scratch:
        kernel = Kernel(Path(scratch, name))
        (client := kernel.client()).start_channels()
        try:
            client.wait_for_ready(120)
            assert kernel.get_connection_info()["transport"] == transport
        finally:
            client.stop_channels()
            kernel.shutdown_kernel(now=True)


@pytest.mark.slow
def test_edited_notebooks_and_the_last_good_book_survive(tmp_path, built):
    mors.run_book(tmp_path, chapters="data,introduction", seeds=3, k=4)
    copy = tmp_path / "notebooks" / "data.ipynb"
    assert "demo (generated data), with seed 3 and k=4" in str(built["data"])

    def edit(source):
        notebook = read_notebook(copy)
        notebook.cells.append(nbformat.v4.new_code_cell(source))
        write_notebook(notebook, copy)
        return copy.read_bytes()

    mine = edit("print('my own ' + 'words')")
    mors.run_book(tmp_path, chapters="data", seeds=3)
    assert copy.read_bytes() == mine and "my own words" in str(built["data"])
    assert "k=4" in str(built["introduction"])

    broken = edit("1/0")
    built.clear()
    with pytest.raises(MorsError, match=r"data failed in code cell \d+ \(1/0\): ZeroDivisionError"):
        mors.run_book(tmp_path, chapters="data")
    assert not built and copy.read_bytes() == broken


@pytest.mark.slow
def test_wheel_builds_a_book_on_own_files(tmp_path):
    build = ["-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    done, site = command(*build, program=[sys.executable]), tmp_path / "site"
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "checkpoint" in name or "tests/" in name]
        wheel.extractall(site)
    here = {"cwd": site, "PYTHONPATH": str(site)} | kernels_for(site / "mors_core")
    script = "from mors_tools.book.sources import ROOT; print(ROOT)"
    assert command("-c", script, program=[sys.executable], **here).stdout.startswith(str(site))
    assert command("exercises", "course", "--chapters=data", **here).returncode == 0

    data = mors.generate(60, 300, 3600, seed=2)
    data.frame().to_csv(site / "r.csv", index=False)
    made_by = data.catalogue.providers_frame()
    made_by["provider"] = "<script>{ref}`x` A$AP & Ke$ha " + made_by["provider"]
    made_by.to_csv(site / "p.csv", index=False)
    options = ["--ratings=r.csv", "--providers=p.csv", "--seeds=0", "--chapters=explorer"]
    done = command("run", *options, **here)
    assert done.returncode == 0, done.stderr
    page = (site / "mors-out" / "html" / "notebooks" / "explorer.html").read_text("utf-8")
    assert "Computed on r.csv" in page and str(tmp_path) not in page
    assert (
        page.count("&lt;script&gt;{ref}`x` A$AP &amp; Ke$ha") >= made_by["provider"].nunique() - 1
    )


@pytest.mark.slow
def test_planted_error_in_a_metric_fails_nbval(tmp_path):
    shutil.copytree(ROOT / "mors_core", tmp_path / "mors_core")
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    for path in (REFERENCE / "metrics.ipynb", ROOT / "conftest.py"):
        shutil.copy(path, tmp_path)
    source = tmp_path / "mors_core" / "metrics" / "providers.py"
    right = source.read_text("utf-8")
    assert "provider_slots > 0" in right
    source.write_text(right.replace("provider_slots > 0", "provider_slots > 1"), "utf-8")
    nbval = [sys.executable, "-m", "pytest", "-x", "--nbval", "--nbval-current-env"]
    here = {"PYTHONPATH": str(tmp_path)} | kernels_for(tmp_path / "mors_core")
    done = command("metrics.ipynb", program=nbval, cwd=tmp_path, **here)
    assert done.returncode == 1 and "mismatch 'text/plain'" in done.stdout
