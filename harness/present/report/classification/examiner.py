"""Everything that the page and `board.plots` show of a run's classifiers, each computed once."""

from functools import cache, cached_property

from harness.data.dataset import Dataset
from harness.present.report.blocks import Block, Branch, Charts, Dial, Foldout, Section, Text
from harness.present.report.classification import maps, mistakes, sentences, threshold, tree
from harness.present.report.classification.curves import Curves, calibration
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.classification.reliance import Reliance
from harness.present.report.refit import Refit
from harness.present.report.wording import counted
from harness.store.scored import ScoredFold, scored_folds
from harness.store.stored import StoredRun


class Examiner:
    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.held_out = cache(lambda family: HeldOut.of(run, self._folds, family))
        self.reliance = cache(lambda family: Reliance(Refit(run, family)))

    @cached_property
    def _folds(self) -> list[ScoredFold]:
        return scored_folds(self.run)

    @cached_property
    def tree(self) -> tuple[str, Branch] | None:
        return tree.tuned_tree(self.run)

    def dial(self, family: str) -> Dial | None:
        return threshold.dial(self.run, family, self.held_out(family))

    def question(self) -> str:
        held = self.held_out(self.run.ranked[0]) if self.run.ranked else None
        return sentences.question(self.run, held)

    def warning(self, family: str) -> str:
        return sentences.never_predicted(family, self.held_out(family))

    def from_predictions(self, family: str, dataset: Dataset | None) -> list[Section]:
        """The sections that every row of the leaderboard gets."""
        return [self._errors(family, dataset), self._probabilities(family)]

    def _errors(self, family: str, dataset: Dataset | None) -> Section:
        held = self.held_out(family)
        wrong = int((held.y != held.predicted).sum())
        which = "of the first repeat " if self.run.settings.repeats > 1 else ""
        words = (
            f"It labels {wrong:,} of the {counted(held.y.size, 'scored row')} {which}wrongly "
            f"({sentences.percent(wrong / held.y.size)}). Each was predicted by a model that was "
            "neither tuned nor trained on it."
        )
        tallies = Charts([mistakes.confusion(held)], mistakes.by_class(held))
        blocks: list[Block] = [Text(words), tallies]
        if worst := mistakes.most_confident(held, dataset):
            note = Text("Rows are counted from 0, without the header.", "note")
            blocks.append(Foldout("The most confident mistakes", [worst, note]))
        return Section("Where it goes wrong", blocks)

    def _probabilities(self, family: str) -> Section:
        held = self.held_out(family)
        curves = Curves(held)
        blocks: list[Block] = [dial] if (dial := self.dial(family)) else []
        charts = [curves.roc(), curves.precision_recall(), calibration(held), curves.lift()]
        return Section("How good its probabilities are", [*blocks, Charts(charts)])

    def from_refit(self, family: str) -> Section | None:
        """What takes the training data and some fits, and so is shown for the leader alone."""
        reliance = self.reliance(family)
        dotted = maps.boundary(reliance), maps.error_map(reliance.dataset, self.held_out(family))
        legible = [chart for chart in dotted if chart and maps.is_spread(chart)]
        shown = Charts.of([reliance.columns(), reliance.words(), *legible])
        return Section("What it relies on", [shown]) if shown.charts else None

    def tree_section(self) -> Section | None:
        if self.tree is None:
            return None
        family, root = self.tree
        note = (
            f"The final recipe of {family}, fitted on {root.condition}. Each line shows the "
            "rows that meet its condition and those above it, and their most common class."
        )
        blocks: list[Block] = [Text(note, "note"), tree.top_of(root)]
        if root.depth > tree.TOP:
            blocks.append(Foldout(f"The same tree, to a depth of {root.depth}", [root]))
        return Section(tree.TITLE, blocks)
