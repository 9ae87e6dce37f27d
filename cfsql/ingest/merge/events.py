"""What a load does to the stored events: worked out first, and then written."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.inputs import ReadRows
from cfsql.ingest.merge import summary
from cfsql.ingest.merge.recorded import Recorded
from cfsql.ingest.names import VISITS, key
from cfsql.ingest.roles import DETAILS
from cfsql.meanings import UNNAMED_WITH_BASKET
from cfsql.store import erasure, kinds, targets
from cfsql.store.tables import Store

_ONLY_A_BASKET = (
    "select 1 from incoming where basket_id is not null and event is null and quantity is null "
    "limit 1"
)


@dataclass
class Arrivals:
    """All that a load has read, and how it is to be merged."""

    is_whole: bool  # whether the events are a whole history, which replaces the stored one
    keeps_recorded: bool
    min_rating: float | None
    replace: tuple[str, ...]
    kinds: Mapping[str, str]
    events: ReadRows | None
    recorded: Recorded | None
    others: list[ReadRows]  # the catalogue, the people and the titles, as far as they are given

    @property
    def inputs(self) -> list[ReadRows]:
        return [self.events, *self.others] if self.events else self.others


class Merge:
    """Making one does all the searching, for which the read lock is enough."""

    def __init__(self, store: Store, arrivals: Arrivals) -> None:
        self.store, self.arrivals = store, arrivals
        self.counts = dict.fromkeys(("rows", "filtered", "merged", "skipped"), 0)
        self.totals: dict[str, int] = {}  # of the ratings afterwards
        self.notes: list[str] = []
        self.changed: set[str] = set()  # of the origins pairs, events and kinds
        self._has_rows = bool(arrivals.events and arrivals.events.table)
        self._batches = list(arrivals.events.tally.batches.values()) if arrivals.events else []
        self._admit()
        self._choose_kinds()
        self._appends = not arrivals.is_whole and bool(
            self._has_rows or arrivals.recorded or self.changed
        )
        if arrivals.is_whole:
            self._plan_whole()
        elif self._appends:
            self._plan_append()
        else:
            self._total("store.ratings")

    def _run(self, file: str, **parameters: object) -> None:
        options = {"replace": list(self.arrivals.replace), "min_rating": self.arrivals.min_rating}
        self.store.engine.run(f"ingest/merge/{file}", **options, **parameters)

    def _admit(self) -> None:
        events, recorded = self.arrivals.events, self.arrivals.recorded
        if events:
            sizes = events.tally.sizes
            self.counts |= {"rows": sizes.total(), "skipped": sizes.total() - sizes["good"]}
        if events and events.table:
            self._run("incoming", events_read=events.table)
        if recorded:
            self.counts["rows"] = recorded.size
        if size := self.counts["rows"]:
            self.notes.append(f"Read {counted(size, 'recorded event' if recorded else 'row')}.")
        elif recorded:
            self.notes.append("The target has recorded nothing new.")
        ids = [("all_arrivals", "user_id"), ("store.cfsql_merges", "user_id")]
        ids += [("arrived_merges", "user_id"), ("arrived_merges", "visitor_id")]
        people = (rows for rows in self.arrivals.others if rows.role == "user")
        ids += [(rows.table, "id") for rows in people if rows.table]
        erasure.find(self.store, ids)
        self._run("admitted")

    def _choose_kinds(self) -> None:
        store = self.store
        stated = (store.get("kinds") or {}) | dict(self.arrivals.kinds)
        self._stated = {kind: stated[kind] for kind in sorted(stated) if stated[kind]}
        self._has_sessions = None if self.arrivals.is_whole else store.get("baskets_are_sessions")
        with_baskets = [one for one in self._batches if "basket" in one.positions]
        visits = [key(one.name("basket")) in VISITS for one in with_baskets]
        if visits and store.engine.value(_ONLY_A_BASKET):
            is_mixed = self._has_sessions not in (None, all(visits))
            if is_mixed and UNNAMED_WITH_BASKET not in self._stated:
                raise DataError(
                    "Of the new baskets and the stored ones, some are sessions and some are "
                    "orders, and their events have no kind to tell them apart. Give each "
                    "file's events a kind, as with --query \"select *, 'view' as event from ...\", "
                    f"or give all one meaning, as with --kinds {UNNAMED_WITH_BASKET}=choice."
                )
            self._has_sessions = all(visits)
        self._kinds = kinds.corrected_kinds(self._stated, self._has_sessions)
        if self._kinds != store.kinds():
            self.changed.add("kinds")

    def _plan_whole(self) -> None:
        if self.arrivals.keeps_recorded:
            self._run("write/all_held")
            self._compare_recorded("admitted_rows")
            self._run("write/whole_log")
        self._judge_rows("whole_log" if self.arrivals.keeps_recorded else "admitted_rows")

    def _plan_append(self) -> None:
        self._judge_rows("admitted_rows")
        self._run("append/touched", has_new_kinds="kinds" in self.changed)
        self._run("append/exports", adopts=bool(self.store.get("has_unmarked_events")))
        self._compare_recorded("next_exports")
        self._run("append/appended")
        self._judge("appended")
        [changes] = self.store.engine.rows("ingest/merge/append/changes")
        self.changed |= {"events"} if changes["histories"] else set()
        self.changed |= {"pairs"} if changes["added"] or changes["removed"] else set()
        if self._has_rows or (self.arrivals.recorded and self.arrivals.recorded.size):
            self.notes += summary.of_counts(changes | {"is_old": not changes["histories"]})
            self.notes += summary.of_times(self.store, "future_times")
        self._total("future_ratings")

    def _compare_recorded(self, exports: str) -> None:
        kinds.define_meanings(self.store.engine, self._kinds)
        is_view = bool(self.arrivals.recorded and self.arrivals.recorded.is_view)
        is_replacing = bool(self.arrivals.replace)
        self._run("recorded", exports=exports, is_view=is_view, is_replacing=is_replacing)

    def _judge(self, log: str) -> None:
        """Shows a table of events as `judged`, which says what counts in `ratings`."""
        self._run("superseded", log=log)
        self._run("judged", log=log)

    def _judge_rows(self, log: str) -> None:
        self._judge(log)
        self._run("counts", has_erased=bool(self.store.engine.value("select count(*) from erased")))
        [counts] = self.store.engine.fetched()
        self.notes += summary.of_counts(counts)
        self.counts |= {"merged": counts["merged"], "filtered": counts["filtered"]}

    def _total(self, pairs: str) -> None:
        self.totals, notes = summary.of_ratings(self.store, pairs)
        self.notes += notes
        for rows in self.arrivals.others if self.totals["ratings"] else ():
            self.notes += summary.of_ids(self.store, pairs, rows)

    def write(self) -> None:
        """Inside the write, and for a whole history after the old one was cleared."""
        store, arrivals = self.store, self.arrivals
        details = [role for one in self._batches for role in DETAILS if role in one.positions]
        has_details = bool(arrivals.recorded or (self._has_rows and details))
        if arrivals.is_whole:
            self._write_whole(has_details or arrivals.keeps_recorded or self.counts["merged"] > 0)
        elif self._appends:
            self._run("append/applied")
            self._run("write/new_details")
        if recorded := arrivals.recorded:
            targets.move_bookmark(store, recorded.target, recorded.start, recorded.end)
        store.set("kinds", self._stated or None)
        store.set("baskets_are_sessions", self._has_sessions)
        if arrivals.kinds and ("kinds" in self.changed or not has_details):
            self.notes += summary.of_kinds(store, "store.cfsql_events", arrivals.kinds)
        elif has_details:
            self.notes += summary.of_kinds(store, "all_arrivals", {})

    def _write_whole(self, has_details: bool) -> None:
        store, arrivals = self.store, self.arrivals
        if remaining := store.count("ratings"):  # they have columns of the user's own
            self._run("write/absent_ratings")
            self._run("write/changed_ratings")
            self.notes.append(
                "Your own columns of ratings keep their values for the pairs that remain."
            )
        self._run("write/new_ratings", any_stored=bool(remaining))
        if has_details:
            self._run("write/new_details")
        if arrivals.keeps_recorded:
            self._run("write/recounted")
        else:  # so the next load of a target takes all its events again
            store.engine.value("delete from store.cfsql_recorded")
            targets.drop_bookmarks(store)
        store.set("has_unmarked_events", None)
        times = "judged" if arrivals.min_rating is None else "store.cfsql_events"
        self.notes += summary.of_times(store, times)
        self._total("store.ratings")
