"""How some families are treated unlike the others, for the reader of a leaderboard."""

from collections.abc import Sequence

from harness.data.raw import blanked_by
from harness.errors import quoted
from harness.recipe.recipe import Recipe
from harness.tasks.objective import Objective


def notes_on(recipes: Sequence[Recipe], objective: Objective) -> list[str]:
    """From each family's first recipe."""
    notes = []
    unweighted = [each.family for each in recipes if each.weights is None]
    if objective.target.weight and unweighted:
        notes.append(
            f"{', '.join(unweighted)} cannot take weights: trained without, but scored with them."
        )
    as_given = [each.family for each in recipes if each.as_given]
    if as_given and objective.leaves_decisions and objective.tunes_threshold:
        notes.append(
            f"{', '.join(as_given)}: scored on its own predict(), while the other families get a "
            "tuned threshold. --threshold 0.5 treats all alike."
        )
    for recipe in recipes:
        if recipe.entry and (hidden := blanked_by(recipe.entry)):
            notes.append(
                f"{recipe.family} gets a constant for the identifier {quoted(hidden, 3)}, unless "
                "you give --keep."
            )
    return notes
