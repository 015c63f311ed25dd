"""Set-up for all tests, the docstring examples and the notebooks included."""

import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# These tune every rival many times over.
SLOW_NOTEBOOKS = ("carry-over.ipynb", "explorer.ipynb")


def pytest_configure(config):
    # A cache of its own, so that nothing passes on results left by an earlier run.
    if not hasattr(config, "workerinput"):
        folder = os.environ["MORS_CACHE_DIR"] = tempfile.mkdtemp(prefix="mors-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    # Each core has a worker, whose time the idle threads of another's libraries would spin away.
    if config.getoption("numprocesses", None):
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")
    if os.environ.get("MORS_DATA_DIR"):
        os.environ["MORS_DATA_DIR"] = str(Path(os.environ["MORS_DATA_DIR"]).resolve())


def pytest_collection_finish():
    # All that is imported by now lasts to the end, so spare the collector from searching it.
    gc.freeze()


def pytest_collectstart(collector):
    # The reference notebooks keep only plain text.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "text/markdown", "application/vnd.vegalite.v5+json")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        needs_much = {"data_dir", "built_book"} & set(getattr(item, "fixturenames", ()))
        if needs_much or item.path.name in SLOW_NOTEBOOKS:
            item.add_marker("slow")
    # Long files go first, so that short ones are left to even out the workers.
    long = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in long)


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("MORS_DATA_DIR"):
        pytest.skip("MORS_DATA_DIR is not set")
    return Path(os.environ["MORS_DATA_DIR"])


@pytest.fixture(scope="session")
def small():
    from mors_core import generate

    return generate(users=80, items=150, ratings=4000, seed=1)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a named file, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    from mors_tools.study import runs

    monkeypatch.setenv("MORS_CACHE_DIR", str(tmp_path / "cache"))
    runs._latest.clear()


def _installed(*names):
    """A browser's program. CI has them all, so only elsewhere is a test skipped for want of one."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = _installed("chromium", "google-chrome")
    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        arguments = [f"--disable-{feature}" for feature in quiet]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def page(browser):
    """A Chromium page that fails its test on a script error, a missing file or a web request."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(f"{page.url}: {error}"))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on(
        "request", lambda request: request.url.startswith("http") and problems.append(request.url)
    )
    yield page
    page.close()
    assert not problems


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    from tests.firefox import firefox_page

    program = _installed("firefox-esr", "firefox")
    with firefox_page(program, tmp_path_factory.mktemp("firefox")) as page:
        yield page
