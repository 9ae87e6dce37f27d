"""From the file's placements and tonight's data to what `publish` takes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from cfsql.errors import DataError, UsageError
from cfsql.ingest.options import Reading
from cfsql.ranking.model import BUILT_IN, MODEL_OPTIONS, as_flags, built_in
from cfsql.ranking.placement import Placement
from cfsql.ranking.rules import Rules
from cfsql.site.file import SiteFile
from cfsql.site.learning import HELD_FIXED, Learner, model_of
from cfsql.site.purposes import PURPOSES, Settings
from cfsql.site.settings import PlacementSpec, in_force
from cfsql.site.shop import Shop
from cfsql.tasks import checks
from cfsql.tasks.ids import listed
from cfsql.tasks.models import stored_model
from cfsql.tasks.publish import Entry, Publishing


@dataclass(frozen=True)
class Prepared:
    """A placement with every option that applies tonight."""

    spec: PlacementSpec
    options: Settings
    entry: Entry
    tuning: Mapping[str, Any] | None = None  # the learner's record, where the model came from it

    @classmethod
    def of(cls, file: SiteFile, spec: PlacementSpec, shop: Shop) -> Self:
        """Checks the options against the data, so that a wrong one costs no tuning."""
        usual = PURPOSES[spec.purpose].settings(shop.traits) if spec.purpose else {}
        options = in_force(usual | spec.own)
        try:
            name = options["model"]
            is_stored = name not in BUILT_IN
            model = stored_model(shop.workspace, name) if is_stored else built_in(name, options)
            rules = Rules.of(options | _joined_files(spec, shop))
            shop.check(model, rules)
        except (DataError, UsageError) as error:
            cause = re.sub(
                r"Run `cfsql load --(\w+) FILE` first", r"Add the table [\1]", str(error)
            )
            message = str(file.error(("placements", spec.name), cause))
            raise type(error)(message) from error
        checks.note_idle_options(shop.backend.reporter, [model], in_force(spec.own))
        placement = Placement(spec.name, model, rules)
        return cls(spec, options, Entry(placement, Publishing.of(options), options.get("users")))

    @property
    def learns(self) -> bool:
        """Whoever gives a model's options wants that model, and not a tuned one."""
        own = self.spec.own
        chooses = "model" in own or any(
            one in own for one in MODEL_OPTIONS if one not in HELD_FIXED
        )
        purpose = PURPOSES.get(self.spec.purpose or "")
        return bool(purpose and purpose.learns and own.get("tune", True) and not chooses)

    def taught(self, learner: Learner) -> Self:
        if not (self.spec.purpose and self.learns):
            return self
        placement, repeats = self.entry.placement, PURPOSES[self.spec.purpose].counts_repeats
        record = learner.record(placement.name, placement.model, self.options, repeats)
        entry = replace(self.entry, placement=replace(placement, model=model_of(record)))
        return replace(self, entry=entry, tuning=record)

    def described(self) -> dict[str, Any]:
        """For the log of nights, which must name no user."""
        hidden = {
            "model",
            "tune",
            "users",
            *(MODEL_OPTIONS.keys() - HELD_FIXED if self.tuning else ()),
        }
        return {
            "placement": self.spec.name,
            "purpose": self.spec.purpose,
            "model": as_flags(self.entry.placement.model) if self.tuning else self.options["model"],
            "options": {name: value for name, value in self.options.items() if name not in hidden},
            "tuned_at": self.tuning and self.tuning["tuned_at"],
        }


def _joined_files(spec: PlacementSpec, shop: Shop) -> Settings:
    """An item must be in both lists of `only`, and in neither list of `exclude`."""

    def ids(given: Any) -> set[str]:
        rows, column = listed(shop, "item", given, Reading())
        return {row[column] for row in shop.backend.rows(rows.columns(column))}

    joined = {}
    for name, given in spec.shared_files.items():
        shared, own = ids(given), ids(spec.own[name])
        joined[name] = sorted(shared & own if name == "only" else shared | own)
    return joined
