"""How to read a model's scores when no chances could be learned for them."""

from dataclasses import replace
from typing import Literal

from mors_core.errors import MorsError
from mors_core.parameters import Parameters, parameter
from mors_core.records import Candidates

READINGS = {
    "rank": "losses are counted by rank",
    "linear": "losses are shares of the scores, which is no promise about precision",
    "probability": "the scores are taken as chances of a hit",
}


class ScaleSettings(Parameters):
    score_scale: Literal["rank", "linear", "probability"] = parameter(
        "rank",
        "What losses are counted in when no chances can be learned from validation ratings: the "
        "scores' order (rank), their lead over the user's mean (linear), or the scores as chances "
        "of a hit (probability).",
    )


def on_scale(candidates: Candidates, scale: str) -> tuple[Candidates, list[str]]:
    """The candidates with their scores read on that scale, and a note, unless they have chances."""
    if candidates.chances is not None:
        return candidates, []
    scores = candidates.scores
    note = f"With no chances learned from validation ratings, {READINGS[scale]}."
    if scale != "probability":
        return replace(candidates, linear=scale == "linear"), [note]
    if scores.min() < 0 or scores.max() > 1:
        raise MorsError(
            f"score_scale=probability needs scores from 0 to 1, and these run from "
            f"{scores.min():g} to {scores.max():g}. Use score_scale=rank."
        )
    return replace(candidates, chances=scores), [note]
