"""Cuts validation data out of the training side, the way that the test was cut."""

from dataclasses import dataclass, replace

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step, union
from cfsql.errors import DataError
from cfsql.parts.log import Log
from cfsql.parts.settings import Valuation
from cfsql.tasks import checks
from cfsql.tasks.splits import Cut, Split, hold_out

# In the units of sql/tasks/tune/sample.sql. A visit's step has one hit, and so teaches least.
# Under `last`, a larger sample would hide so many latest steps that it changes the trends.
_SAMPLES = {"random": 260_000, "last": 110_000, "time": 260_000, "visits": 320_000}
_FEWEST_HITS = 3000
_ENOUGH_PAIRS = 150_000
_MOST_COPIES = 5
# Each held-out visit makes several cases, so fewer will do, and the trend stays fresher.
_FRACTIONS = {"random": 0.2, "last": 0.2, "time": 0.2, "visits": 0.1}


@dataclass(frozen=True)
class Validation:
    kind: str
    split: Split  # of the test
    judge: Valuation  # whose weights say which held-out pairs are hits
    include_seen: bool
    may_copy: bool  # copies rename the items, so a catalogue would not know them
    periods: Split | None = None  # if the validation has some of its own

    def cuts(self, backend: Backend, log: Log) -> list[tuple[Cut, Relation]]:
        """What to learn from, and the pairs of a sample of users that must then be found."""
        if self.kind != "random":
            checks.check_needs(backend, log, [("times", f"--validate {self.kind}")])
        elif self.may_copy:
            log = _copied(backend, log)
        # A test file of last baskets is not `--split last`, which holds out a single item.
        split, whole_step = self._split(), self.split.split != "last"
        try:
            cuts = [hold_out(backend, log, split, at, whole_step) for at in range(split.parts)]
        except DataError as error:
            if self.periods:  # it names the period that is empty
                raise
            raise self._too_little() from error
        return [self._sampled(backend, cut) for cut in cuts]

    def _sampled(self, backend: Backend, cut: Cut) -> tuple[Cut, Relation]:
        test = cut.test(self.judge)
        if not self.include_seen:
            test = test.where("not is_repeat")
        earlier, periods = (cut.histories or cut.train).pairs, self._split().parts
        sizes = {"size": _SAMPLES[self.kind] // periods, "hits": _FEWEST_HITS // periods}
        test = step("tasks/tune/sample", test=test, earlier=earlier, **sizes).kept()
        if not backend.value(test.count()):
            raise self._too_little()
        if self.kind == "last":
            # Users outside the sample keep everything, as they will when the model is used. Not so
            # for gaps: an item's count must lack all its hidden pairs, or echoes are misjudged.
            spared = cut.held.events.outside("user_id", test, "user_id")
            cut = replace(
                cut, train=cut.train.with_events(union([cut.train.events, spared]).kept())
            )
        return cut, test

    def _split(self) -> Split:
        if self.periods:
            return self.periods
        is_same_cut = self.kind == self.split.split != "random"
        fraction = self.split.fraction if is_same_cut else _FRACTIONS[self.kind]
        # Another seed: under the test split's own, no training pair would be drawn.
        return Split(self.kind, fraction, self.split.seed ^ 1)

    def _too_little(self) -> DataError:
        if self.kind == "random":
            return DataError("There are too few ratings to tune on. Load more.")
        other = "fewer --periods" if self.periods else "--validate random"
        return DataError(
            f"Validation by {self.kind} leaves nothing to learn from or to find. "
            f"Load more ratings, or pass {other}."
        )


def _copied(backend: Backend, log: Log) -> Log:
    pairs = backend.value(log.pairs.distinct().count())
    copies = min(round(_ENOUGH_PAIRS / pairs), _MOST_COPIES)
    return (
        log.with_events(step("tasks/evaluate/copies", events=log.events, copies=copies))
        if copies > 1
        else log
    )
