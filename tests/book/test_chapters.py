"""What every chapter must hold to. Chapters run here in this process, on tiny data."""

import ast
import io
import re
from contextlib import redirect_stdout
from functools import cache
from itertools import tee, zip_longest

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mors_core as mors
from mors_core import MorsError, Settings
from mors_core import notebook as public
from mors_tools.book.chapter import Chapter
from mors_tools.book.html_book import CITATION, TERM, glossary_terms
from mors_tools.book.parameters_cell import PARAMETERS
from mors_tools.book.sources import (
    ROOT,
    chapter_names,
    code_cells,
    read_notebook,
    stored_path,
    tags,
)
from mors_tools.course.papers import ROLES
from mors_tools.study.runs import Run
from tests.regenerate import REFERENCE

each_chapter = pytest.mark.parametrize("name", chapter_names())


@cache
def chapter(name):
    return read_notebook(stored_path(name))


def listed_parameters(name):
    lines = ast.parse(code_cells(chapter(name))[0].source).body[1:-1]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


@each_chapter
def test_reference_has_the_chapters_code_and_its_outputs(name):
    reference = read_notebook(REFERENCE / f"{name}.ipynb").cells
    code = [cell.source for cell in code_cells(chapter(name))]
    assert [cell.source for cell in reference] == code, "run: make reference publish"
    assert all(cell.execution_count for cell in reference)
    assert "Computed on " in str(reference)


@each_chapter
def test_parameters_cell_comes_first_and_shows_the_true_defaults(name):
    first, given = code_cells(chapter(name))[0], listed_parameters(name)
    assert "parameters" in tags(first) and first.source.endswith("parameters = cell_parameters()")
    assert set(given) <= set(PARAMETERS)
    assert Settings(**{n: v for n, v in given.items() if n in Settings.model_fields}) == Settings()


@each_chapter
def test_only_public_names_are_used(name):
    tree = ast.parse("\n".join(cell.source for cell in code_cells(chapter(name))))
    homes = {"mors_core": mors, "mors_core.notebook": public}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mors_core"):
            assert node.module in homes
            assert {one.name for one in node.names} <= set(homes[node.module].__all__)
        elif isinstance(node, ast.Import):
            assert not [one for one in node.names if one.name.startswith("mors_core.")]
        elif isinstance(node, ast.Attribute):
            assert not re.fullmatch(r"_[a-z]\w*", node.attr)
            assert ast.unparse(node.value) != "mors" or node.attr in mors.__all__


def test_every_public_name_exists():
    assert all(getattr(public, name) is not None for name in public.__all__)


@each_chapter
def test_links_lead_somewhere_and_figures_are_described(name):
    prose = "\n".join(cell.source for cell in chapter(name).cells if cell.cell_type == "markdown")
    keys = re.findall(r"@\w+\{(\w+),", (ROOT / "book" / "references.bib").read_text("utf-8"))
    assert {term for _, term in TERM.findall(prose)} <= set(glossary_terms())
    assert {key for _, key in CITATION.findall(prose)} <= set(keys)
    assert not re.findall(r"\{[a-z:]+\}`|```\{", prose), "JupyterLab cannot show MyST"
    for cell in code_cells(chapter(name)):
        if any("image/png" in one.get("data", ()) and len(one.data) == 2 for one in cell.outputs):
            assert len(cell.metadata.mystnb.image.alt) > 30 and cell.metadata.mystnb.figure.caption


def test_each_equation_has_its_number_in_one_chapter():
    sources = [cell.source for name in chapter_names() for cell in chapter(name).cells]
    assert sorted(map(int, re.findall(r"\\tag\{(\d+)\}", " ".join(sources)))) == [*range(1, 18)]


def test_a_mark_in_a_listing_is_explained_in_the_chapter_that_first_prints_it():
    prose = ""
    for name in chapter_names():
        prose += "".join(one.source for one in chapter(name).cells if one.cell_type == "markdown")
        for cell in code_cells(chapter(name)):
            if re.fullmatch(r'code_of\(\s*"[^()]*\)', cell.source):
                listing = eval(cell.source, {"code_of": public.code_of})._repr_markdown_()
                marks = re.findall(r"^@\w+", listing, re.M)
                assert not [mark for mark in marks if f"`{mark}`" not in prose], name


def test_the_glossary_is_in_order_and_no_line_of_it_starts_a_list():
    terms = list(glossary_terms().values())
    assert terms == sorted(terms, key=str.lower)
    text = (ROOT / "book" / "glossary.md").read_text("utf-8")
    assert not re.findall(r"^ +(?:[-+*>#]|\d+[.)]) .*", text, re.M)


def own_files(folder, change=lambda ratings: ratings):
    data = mors.generate(60, 140, 3600, seed=2)
    change(data.frame()).to_csv(folder / "r.csv", index=False)
    data.catalogue.providers_frame().to_csv(folder / "p.csv", index=False)
    return {"ratings": folder / "r.csv", "providers": folder / "p.csv", "seeds": "0"}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("tiny"), np.random.default_rng(0)
    files = own_files(folder) | {"items": folder / "i.csv"}
    items = pd.read_csv(files["providers"])[["item"]].drop_duplicates()
    genres, years = rng.choice(["a", "b", "a|c"], len(items)), rng.integers(1950, 2000, len(items))
    items.assign(genres=genres, year=years).to_csv(files["items"], index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MORS_DATA_DIR", raising=False)
        # The reference notebooks search in full. Here a coarse search shows as much.
        patch.setattr("mors_tools.study.tuning.TRIALS", 2)
        patch.setattr("mors_tools.study.curves.RUNS_PER_VARIANT", 3)
        patch.setattr("mors_tools.study.curves.FEWEST_RUNS", 4)
        yield files


def results_in(output):
    """An output as text, without the banner or a table's caption: those only repeat parameters."""
    if isinstance(output, Figure):
        marks = [[one.get_xydata() for one in panel.lines] for panel in output.axes]
        marks += [[one.get_offsets() for one in panel.collections] for panel in output.axes]
        marks += [[one.get_verts() for one in panel.patches] for panel in output.axes]
        return str([np.round(np.asarray(one, float), 4).tolist() for some in marks for one in some])
    if hasattr(output, "_repr_mimebundle_"):
        return str(output._repr_mimebundle_())
    html = getattr(output, "html", "")
    if isinstance(output, Chapter) or "mors-source" in html:
        return ""
    return html.partition("<table>")[2] or repr(output)


def outputs(name, parameters, names=None):
    """Run a chapter up to its exercises, and yield what each cell shows."""
    names = {} if names is None else names
    names["parameters"] = parameters
    for cell in code_cells(chapter(name))[1:]:
        if set(tags(cell)) & set(ROLES):
            return
        tree, shown = ast.parse(cell.source), []
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        names["display"] = lambda *some, shown=shown: shown.extend(some)
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(tree, name, "exec"), names)
            shown.append(last and eval(ast.unparse(last), names))
        yield " ".join([printed.getvalue(), *map(results_in, shown)])


def other_values(name, value):
    """A few values that a parameter can take besides this one, the likeliest to matter first."""
    if name == "seeds":
        return ["1"]
    schema = Settings.model_json_schema()["properties"][name]
    schema = schema.get("anyOf", [schema])[0]
    if schema["type"] == "string":
        return [one for one in schema["enum"] if one != value][::-1]
    scaled = [value / 5, value * 5, value / 100] if value else []
    allowed = []
    for one in [*scaled, *([] if name == "relevant_from" else [12]), 3, 0.5, 0.02, 0]:
        one = round(one) if schema["type"] == "integer" else one
        try:
            allowed.append(getattr(Settings.parse({name: one}), name))
        except MorsError:
            continue
    return [one for one in dict.fromkeys(allowed) if one != value][:4]


def differs(before, after, values):
    """Whether outputs differ by more than a mention of the parameter's own value."""
    spellings = {str(value) for value in values}
    for value in values:
        if isinstance(value, int | float):
            spellings |= {f"{value:g}", f"{value:,}", f"{value:.0%}", f"{value:.2f}"}

    def words(text):
        found = (word.rstrip(".,") for word in re.findall(r"[\w.,%+-]+", text))
        return [word for word in found if word not in spellings]

    return any(words(old) != words(new) for old, new in zip_longest(before, after))


@pytest.mark.slow
@each_chapter
def test_each_listed_parameter_changes_a_result(name, tiny):
    listed = listed_parameters(name) | tiny
    usual, idle = outputs(name, listed), []
    for parameter in [
        one for one in listed_parameters(name) if one in ("seeds", *dict(Settings()))
    ]:
        for value in other_values(parameter, listed[parameter]):
            usual, before = tee(usual)
            after = outputs(name, listed | {parameter: value})
            if differs(before, after, [listed[parameter], value]):
                break
        else:
            idle.append(parameter)
    assert not idle


@pytest.mark.slow
@pytest.mark.parametrize(
    # `study.compare` takes every seed of the stamp.
    "name",
    [name for name in chapter_names() if "study.compare(" not in str(code_cells(chapter(name)))],
)
def test_the_stamp_names_the_seeds_that_are_used(name, tiny, monkeypatch):
    used, names, key = set(), {}, Run._split_key.fget
    monkeypatch.setattr(Run, "_split_key", property(lambda run: used.add(run.seed) or key(run)))
    list(outputs(name, tiny | {"seeds": "5,6,7,8", "k": 3}, names))
    # Worked examples have seeds of their own.
    assert used & {5, 6, 7, 8} == set(names["study"].seeds)


@pytest.mark.slow
@each_chapter
@pytest.mark.parametrize(
    "change",
    [lambda rows: rows.assign(rating=2 * rows["rating"] - 6), lambda rows: rows[["user", "item"]]],
    ids=["ratings around zero", "no ratings"],
)
def test_chapters_run_on_other_kinds_of_data(name, change, tiny, tmp_path):
    names = {}
    shown = " ".join(outputs(name, own_files(tmp_path, change) | {"k": 3}, names))
    for cell in code_cells(chapter(name)):
        if {"givens", "solution"} & set(tags(cell)):
            exec(cell.source, names)
    assert not re.findall(r"\b1 seeds|\bnan%", shown) and str(tmp_path) not in shown
