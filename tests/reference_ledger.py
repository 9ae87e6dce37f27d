"""What events mean, as a shopkeeper would keep it: one pile of slips for each user and item."""

from collections import defaultdict
from dataclasses import dataclass, field

# Each kind that the tests use: its meaning, and what it does or takes back.
KINDS = {
    **dict.fromkeys(("purchase", "buy", "order"), ("sale", "buy")),
    **dict.fromkeys(("return", "refund", "cancel"), ("undo", "buy")),
    **dict.fromkeys(("view", "click"), ("look", "view")),
    **dict.fromkeys(("dislike", "hide"), ("refusal", None)),
    **dict.fromkeys(("shown", "impression"), ("impression", None)),
    "cart": ("look", "cart"),
    "remove_from_cart": ("undo", "cart"),
    "favourite": ("look", "favourite"),
    "unfavourite": ("undo", "favourite"),
    "like": ("choice", "like"),
    "unlike": ("undo", "like"),
    "play": ("choice", "play"),
    "watch": ("choice", "watch"),
}


def meaning_of(event):
    """(meaning, act) of anything with the attributes event, quantity and basket."""
    if event.event is not None:
        meaning, act = KINDS[event.event.lower()]
    elif event.quantity is None and event.basket is None:
        meaning, act = "choice", "other"
    else:
        meaning, act = "sale", "buy"
    if act and (event.quantity or 0) < 0:
        return "undo", act if act in ("like", "favourite", "cart") else "buy"
    return meaning, act


@dataclass
class Slip:
    event: object
    meaning: str
    act: str
    units: float


@dataclass
class Account:
    slips: list = field(default_factory=list)  # the events that stand, the oldest first
    is_barred: bool = False
    is_refused: bool = False  # which bars it even where seen items are wanted
    hits: list = field(default_factory=list)  # those of the slips that are hits

    @property
    def votes(self):
        return bool(self.slips)

    @property
    def purchases(self):
        """The lines of one order, or of one time where there is no order, are one."""
        sales = [slip.event for slip in self.slips if slip.meaning == "sale"]
        return len({occasion(one, at) for at, one in enumerate(sales)})


def occasion(sale, place):
    return sale.basket or (("row", place) if sale.time is None else ("at", sale.time))


def has_sales(events):
    return any(meaning_of(event)[0] == "sale" for event in events)


def ledger(events, with_sales=None):
    """An Account for each (user, item). A guest's user is (None, the basket)."""
    with_sales = has_sales(events) if with_sales is None else with_sales
    piles = defaultdict(list)
    for event in events:
        piles[(None, event.basket) if event.user is None else event.user, event.item].append(event)
    return {pair: _account(sorted(pile, key=_turn), with_sales) for pair, pile in piles.items()}


def _turn(event):
    comes_last = meaning_of(event)[0] in ("undo", "refusal")
    parts = (event.time, comes_last, event.quantity, event.basket, event.event)
    return [(part is not None, part) for part in parts]


def _account(events, with_sales):
    account, slips, sizes = Account(), [], defaultdict(list)
    before_refusal = before_return = 0  # how many slips there were then
    for event in events:
        meaning, act = meaning_of(event)
        is_light = meaning == "look" or (meaning == "undo" and act in ("cart", "favourite"))
        account.is_barred |= meaning != "impression" and not (is_light and with_sales)
        if meaning == "refusal":
            account.is_refused, before_refusal = True, len(slips)
        elif meaning == "undo":
            earlier = sizes[act] or [0]
            _take_back(slips, act, abs(event.quantity or 0) or earlier[-1] or max(earlier))
            sizes[act].append(0)
            before_return = len(slips) if act == "buy" else before_return
        elif meaning != "impression":
            is_nothing = meaning == "sale" and event.quantity == 0
            slips.append(Slip(event, meaning, act, 0 if is_nothing else event.quantity or 1))
            sizes[act].append(slips[-1].units)
    if any(slip.act == "buy" and slip.units for slip in slips):
        before_return = 0
    account.slips = [slip for slip in slips[max(before_refusal, before_return) :] if slip.units]
    account.hits = [slip for slip in account.slips if slip.meaning != "look" or not with_sales]
    return account


def _take_back(slips, act, units):
    for slip in reversed(slips):
        if slip.act == act:
            taken = min(units, slip.units)
            slip.units, units = round(slip.units - taken, 6), round(units - taken, 6)
