import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from numba.core.caching import _CacheLocator

import mors_core
from mors_core.compiled import kernel_folders
from mors_core.records.candidates import Candidates
from mors_core.records.dataset import Catalogue
from mors_core.records.sparse import Sparse
from mors_core.records.splits import Training

MORS = [sys.executable, "-m", "mors_tools"]


def command(*arguments, cwd=None, program=MORS, **environment):
    return subprocess.run(
        [*program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=1200,
    )


def kernels_for(copy):
    """The setting that gives a copy of `mors_core` the kernels that are already compiled.

    Numba files them under the path of their source, so a copy would compile them all again.
    """
    ours, home = Path(mors_core.__file__).parent, copy.with_name("kernels")
    name = _CacheLocator.get_suitable_cache_subpath
    moved = {name(path): name(copy / path.relative_to(ours)) for path in ours.rglob("*.py")}
    for old, new in moved.items():
        for folder in kernel_folders()[0].glob(f"*/{old}"):
            # The other worker may be writing there.
            with suppress(OSError):
                shutil.copytree(folder, home / "mors-kernels" / folder.parent.name / new)
    return {"NUMBA_CACHE_DIR": str(home)}


def frame(text):
    """A frame from rows of words, the first of which is the header."""
    header, *rows = (row.split() for row in text.split(","))
    return pd.DataFrame(rows, columns=header)


def sparse(matrix):
    """A table of the entries that are not NaN."""
    matrix = np.asarray(matrix, float)
    rows, columns = np.nonzero(~np.isnan(matrix))
    return Sparse.from_pairs(rows, columns, matrix[rows, columns], matrix.shape)


def training_of(ratings, made_by=None, seed=0):
    """Training data from a ratings matrix and an items-by-providers matrix of 0s and 1s."""
    ratings = sparse(ratings)
    made_by = np.eye(ratings.width) if made_by is None else np.asarray(made_by)
    items, providers = (pd.Index([f"{n:03}" for n in range(size)]) for size in made_by.shape)
    table = Sparse.shares(*np.nonzero(made_by), made_by.shape)
    return Training(Catalogue(items, items, providers, providers, table, {}), ratings, seed)


def random_ratings(rng, users, items, density=0.5):
    ratings = rng.uniform(1, 5, (users, items))
    ratings[rng.random((users, items)) > density] = np.nan
    ratings[0, 0] = 3
    return ratings


def random_problem(seed, users=4, items=7, providers=4, gaps=0.15):
    """Scores with gaps, as a matrix and as candidates, over items with 0, 1 or 2 providers."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(users, items)) + 1.5 * rng.normal(size=items)
    scores[1:][rng.random((users - 1, items)) < gaps] = np.nan
    made_by = np.zeros((items, providers))
    for item, count in enumerate(rng.choice(3, items, p=[0.1, 0.7, 0.2])):
        made_by[item, rng.choice(providers, count, replace=False)] = 1
    made_by[rng.integers(items, size=providers), np.arange(providers)] += made_by.sum(axis=0) == 0
    training = training_of(random_ratings(rng, users, items), made_by, seed)
    return scores, Candidates.from_scores(sparse(scores)), training


def non_dominated(points):
    """By the definition, with no sorting tricks."""
    points = np.unique(np.round(points, 7), axis=0)
    beaten = [((points <= one).all(1) & (points < one).any(1)).any() for one in points]
    return points[~np.array(beaten)]
