"""The purposes: for each place on a site, a model with options that make its lists fit to show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cfsql.site.shop import Traits

Settings = dict[str, Any]  # the keys of a placement in cfsql.toml

_PAGE = 40  # neighbours of an item: more than a page shows, and half the rows of the usual 80
_QUIET_DAYS = 90  # after which an item that no one takes is dead
# An order or a customer with more items than this says little about any two of them.
_WHOLESALE_ORDER, _WHOLESALE_CUSTOMER = 100, 500


@dataclass(frozen=True)
class Purpose:
    answers: str
    usual_name: str  # of the placement that `init` writes
    settings: Callable[[Traits], Settings]  # where it learns, those of the model it starts with
    is_supported: Callable[[Traits], bool] = lambda _: True
    learns: bool = False
    counts_repeats: bool = False  # whether tuning looks for the items that a user has had too


def _for_you(shop: Traits) -> Settings:
    looked = {"looked": 3} if shop.is_funnel else {}
    model = _blend(shop, {"item": 1, "user": 1, **looked}, content=0.3)
    timely = {"recency": 0.5, "trend": 0.5} if shop.has_times else {}
    sharp = {"content_side": {"power": 2}} if "words" in model or shop.has_attributes else {}
    lists = {"min_support": 2, "variety": 0.5, "neighbours": _PAGE}
    return model | sharp | timely | lists | _living(shop)


def _buy_again(shop: Traits) -> Settings:
    model = {"model": "blend", "mix": {"item": 1, "again": 3}, "min_support": 2}
    recency = {"recency": 0.5 if shop.has_times else 0}
    return model | recency | {"only_bought": True, "neighbours": 0} | _living(shop)


def _reorder(shop: Traits) -> Settings:
    """It does not learn: a tuned model favours repeats so much that it misplaces new products."""
    model = _blend(shop, {"user": 1, "item": 0.6, "again": 0.33}, content=0.2)
    timed = int(shop.has_times)  # each fading needs times
    return model | {
        "k": 50,
        "power": 3,
        "recency": timed,
        "user_side": {"k": 200, "power": 2, "gamma": 0.5, "recency": 0, "vote_recency": timed},
        "again_side": {"power": 1, "recency": timed / 2},
        "content_side": {"k": 40, "power": 2, "recency": timed / 2},
        "trend": timed,
        "include_seen": True,
        "depth": 200,
        "neighbours": _PAGE,
    }


def _bought_together(shop: Traits) -> Settings:
    if shop.has_baskets:
        together = {"via": "basket", "max_degree": _WHOLESALE_ORDER}
    else:
        together = {"towards": "sale"} if shop.is_funnel else {}
    return _blend(shop, {"item": 1}, content=0.1) | together | _page(shop) | {"variety": 1}


def _similar(shop: Traits) -> Settings:
    limit = {"max_degree": _WHOLESALE_CUSTOMER} if shop.has_sales else {}
    return _blend(shop, {"item": 1}, content=1.5) | limit | _page(shop) | {"variety": 0.5}


def _page(shop: Traits) -> Settings:
    """The more pairs a log has, the more of them meet by chance."""
    support = 2 if shop.pairs < 20_000 else 3 if shop.pairs < 100_000 else 5
    return {"min_support": support, "power": 2, "depth": 0, "neighbours": _PAGE} | _living(shop)


def _trending(shop: Traits) -> Settings:
    model = {"model": "trending" if shop.has_times else "popular"}
    return model | {"variety": 0.5, "depth": 0, "neighbours": 0} | _living(shop)


def _blend(shop: Traits, mix: Mapping[str, float], content: float) -> Settings:
    """Only titles and attributes can place a product that has never sold."""
    if not (shop.has_titles or shop.has_attributes):
        return {"model": "blend", "mix": dict(mix)} if len(mix) > 1 else {"model": "itemcf"}
    blend = {"model": "blend", "mix": {**mix, "content": content}}
    return blend | ({"words": ["title"]} if shop.has_titles else {})


def _living(shop: Traits) -> Settings:
    """A slow shop gets a longer limit. It goes by doubling, so that most nights agree on it."""
    if not shop.has_times:
        return {}
    days = _QUIET_DAYS
    while days < shop.busy_days:
        days *= 2
    return {"sold_within": days}


PURPOSES = {
    "for-you": Purpose("a user, a visit or both", "home", _for_you, learns=True),
    "buy-again": Purpose(
        "a user",
        "again",
        _buy_again,
        lambda shop: shop.has_repeats,
        learns=True,
        counts_repeats=True,
    ),
    "bought-together": Purpose(
        "a product or a cart",
        "together",
        _bought_together,
        lambda shop: shop.has_sales or shop.has_baskets,
    ),
    "similar": Purpose("a product", "similar", _similar),
    "trending": Purpose("anyone", "trending", _trending),
    "reorder": Purpose("a user and a given list", "search", _reorder),
}
