"""From a user's files to the candidates that a re-ranker takes: read, encode once, calibrate."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints
from mors_core.records import Candidates, Sparse, Training
from mors_core.scoring.chances import Calibration
from mors_tools.files.columns import VALIDATION, Reading
from mors_tools.files.ids import ids_in
from mors_tools.files.tables import Source, read_table
from mors_tools.own_models.joining import Background, Joined
from mors_tools.own_models.padding import find_padding
from mors_tools.own_models.scores import read_scores, scores_by_user
from mors_tools.own_models.validation import learn_from
from mors_tools.study.settings import Settings

READING = ("encoding", "columns", "duplicates", "provider_separator", "na_provider", "multiline")


class Prepared(NamedTuple):
    """A model's scores, and all that goes with them, in one numbering."""

    candidates: Candidates
    calibration: Calibration | None
    training: Training
    judge: Joined
    served: Ints
    masks: Floats
    """With `live`, the scores that were dropped as padding."""
    checks: dict[str, int | None]
    notes: list[str]


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that say how to read the input, and the parameters."""
    reading = {name: options.get(name) for name in (*READING, "users", "items")}
    return reading, {name: value for name, value in options.items() if name not in reading}


def prepare(
    scores: Source | Floats,
    providers: Source,
    train: Source | None,
    test: Source | None,
    validation: Source | None,
    options: dict[str, Any],
    settings: Settings,
    seed: int,
    *,
    live: bool = False,
) -> Prepared:
    """With `live`, scores are read as single requests can be, whatever their number of items."""
    # 1. Read.
    reading = Reading.parse(*map(options.get, READING))
    files = Background.read(providers, train, test, reading)
    table = read_scores(scores, options["users"], options["items"], reading)
    held_back = None if validation is None else read_table(validation, VALIDATION, reading)
    catalogues, every_row = [files.providers, files.train], [np.arange(len(table))]
    padding, notes = find_padding(table, catalogues, every_row, settings.min_score)
    masks = table.numbers("score", finite=False)[padding] if live else np.empty(0)
    served, table = table.text("user").categories, table.where(~padding)
    notes += files.check_ids(held_back, table)

    # 2. Encode. Ids that only held-out files have come last, so that they change nobody's list.
    files = replace(replace(files, test=None).including([table]), test=files.test)
    users = served.union(ids_in([files.train], "user")).sort_values()
    dataset = files.encode(users.append(ids_in([files.test, held_back], "user").difference(users)))
    judge, rows = files.judge(dataset, files.test, settings), dataset.users.get_indexer(served)
    training = Training(dataset.catalogue, dataset.ratings, seed)
    scored, notices = scores_by_user(table, dataset, reading.duplicates)
    unseen = scored.where(~training.ratings.holds(scored.rows, scored.columns))
    notes += [*table.notices, *notices, *judge.notes]

    def in_order(kept: Sparse) -> Candidates:
        means = np.full(kept.height, scored.values.mean()) if live else None
        return replace(Candidates.from_scores(kept, means), ranked=live or "rank" in table)

    # 3. Calibrate. The validation pairs are then seen, so they leave the candidates.
    candidates, calibration = in_order(unseen), None
    if held_back:
        validated = files.judge(dataset, held_back, settings)
        calibration, note = learn_from(validated, candidates, training, settings.k)
        pairs, notes = validated.split.test, [*notes, *validated.notes, note]
        candidates = in_order(unseen.where(~pairs.holds(unseen.rows, unseen.columns)))
        candidates = calibration.apply(candidates, training) if calibration else candidates
        known = pairs.where(pairs.columns < scored.width)
        if both := judge.split.test.holds(known.rows, known.columns).sum():
            notes += [
                f"Test pairs that are also validation pairs can never be hits ({both:,} in all)."
            ]

    given, left = len(scored.values), len(unseen.values)
    checks = {
        "users": len(rows),
        "users_with_test": judge.users_with_test(rows),
        "new_users": judge.new_users(rows),
        "candidates": len(candidates.items),
        "seen_items_dropped": given - left if files.train else None,
        "validation_pairs_dropped": left - len(candidates.items) if held_back else None,
        "padding_dropped": int(padding.sum()),
    }
    return Prepared(candidates, calibration, training, judge, rows, masks, checks, notes)
