"""One list as one visitor sees it, trial and all. Looking at it records nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cfsql.serving import lists, values
from cfsql.serving.client import Live, Treatment
from cfsql.serving.pages import Page


@dataclass(frozen=True)
class View:
    live: Live
    placement: str | None = None
    user: object = None
    visit: Sequence[str] = ()
    product: str | None = None  # on this product's page, which takes no notice of the visit
    filter: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def user_id(self) -> str | None:
        return None if self.user is None else values.text("user", self.user)

    @cached_property
    def treatment(self) -> Treatment:
        given = self.live.treatment(self.user_id, self.placement)
        if self.product is None:
            return given
        # As in `Live.similar`, only another placement can be the control on a product's page.
        if given.trial and given.trial.control_placement:
            return replace(given, resting=[])
        return Treatment(self.live.target, self.placement, True, [], None, None)

    @property
    def note(self) -> str | None:
        """Why this visitor gets something else than the placement's own list, if they do."""
        trial = self.treatment.trial
        if not trial or self.treatment.arm != "control":
            return None
        instead = "the control model's list" if trial.control_model else "the best-sellers"
        instead = f"“{trial.control_placement}”" if trial.control_placement else instead
        return f"This customer is in the trial's control arm, and sees {instead} here."

    def listed(self, n: int, after: str | None = None, capped: bool = True) -> Page:
        given = self.treatment
        if self.product is not None:
            whose = (self.user_id, given.placement, after)
            return lists.similar(given.target, self.product, n, None, self.filter, *whose)
        asked = (self.user_id, self.visit, n, None, self.filter, given.placement, after)
        return lists.recommend(given.target, *asked, given.personal, given.resting, capped)
