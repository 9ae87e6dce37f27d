"""The usual header names of each role, and the usual looks of its values."""

import re
import unicodedata
from functools import lru_cache


def _joined(starts: str, ends: str) -> set[str]:
    return {start + end for start in starts.split() for end in ends.split()}


def _one_by_one(names: str) -> list[set[str]]:
    return [{name} for name in names.split()]


_USERS = (
    "user customer cust visitor client member reviewer buyer shopper listener reader player "
    "viewer patron borrower subscriber account person profile"
)
_ITEMS = (
    "item movie product prod artist book track song album game article video film anime show "
    "business place venue poi location recipe course content stock app"
)
_IDS = "id ids no nr num number code key uuid guid idx index"
_EVENTS = (
    "rating rated event review order ordered invoice purchase purchased transaction sale visit "
    "played watched viewed loan checkout interaction created"
)
_GROUPS = "household author steam card loyalty device cookie student learner"
_WARES = "sku variant goods material news story post page beer restaurant hotel listing gmap work"
_ORDERS = "order invoice transaction trans txn receipt bill ticket cart"
DEVICES = _joined("device cookie anonymous anon userpseudo domainuser fullvisitor distinct", "id")
VISITS = _joined("session visit", _IDS) | {"session", "usersession"}
_ITEM_NAMES = _joined(_ITEMS + " lineitem", "name title")

_OTHER_EVENTS = (
    "start started begin end ended play listen listened click clicked view watch checkin paid "
    "sold added submitted updated modified trans txn"
)
_VAGUE_TIMES = [
    *(
        name
        for event in _OTHER_EVENTS.split()
        for ending in ("timestamp", "datetime", "time", "at", "date", "on")
        for name in (event + ending, ending + event)
        if name != "playtime"
    ),
    *("uts", "utctime", "timeutc", "localtime", "epoch", "timems", "transactiondt", "orderdt"),
    *("derivedtstamp", "collectortstamp", "datum", "bestelldatum", "verkauftam", "fecha"),
]
_VAGUE_RATINGS = [
    *("yourrating", "myrating", "ratingvalue", "ratingval", "myscore", "userscore", "grade"),
    *("playcounts", "listens", "hoursplayed", "playtime", "preference"),
]
EVENT_VALUE = "eventvalue"  # a rating only in the rows whose kind is one of RATED
RATED = ("rate", "rated", "rating")
# A column of such a name is read as far as it can be, and never makes a file fail.
VAGUE = {*_VAGUE_TIMES, *_VAGUE_RATINGS} - {"dateadded"}

# For each role, groups of names from the most telling down. Two hits in a group are ambiguous.
# A new name goes below those of its kind, so that files keep their meaning.
NAMES = {
    "user": [
        _joined(_USERS, _IDS) | _joined("id", _USERS) | {"uid"},
        set(_USERS.split()) - {"account", "profile"} | {"users", "customers"},
        _joined(_USERS, "email") | {"email", "emailaddress", "username"},
        _joined(_USERS, "name"),
        _joined(_GROUPS, _IDS + " hash") | _joined(_USERS, "hash sha1 uniqueid") | {"household"},
        VISITS,
        DEVICES,
        _joined(_USERS, "username") | {"billingemail"},
        _joined("kunde kunden cliente utilisateur", "id nr nummer") | {"kunde", "cliente"},
    ],
    "item": [
        _joined(_ITEMS, _IDS + " sku")
        | _joined("id", _ITEMS)
        | {"iid", "sku", "lineitemsku", "variantsku", "isbn", "asin"},
        {"isbn13", "isbn10", "ean", "upc", "gtin", "barcode"},
        set(_ITEMS.split()) - {"stock", "location", "content", "place", "app", "show"}
        | {"items", "products"},
        _ITEM_NAMES,
        {"parentasin"},
        _joined(_WARES, _IDS),
        {"title"},
        _joined("item product", "description") | {"itemname"},
        {"handle"},
        _joined("artikel produkt produit producto", "id nr nummer") | {"artikel", "aid"},
    ],
    "rating": [
        {"rating", "ratings"},
        _joined(_ITEMS + " user star review", "rating"),
        *_one_by_one("stars score overall rate weight playcount plays listencount"),
        _joined("review", "overall score stars"),
        *({name} for name in _VAGUE_RATINGS),
        {EVENT_VALUE},
    ],
    "time": [
        *_one_by_one("timestamp unixtimestamp unixtime unixreviewtime timestampms datetime ts"),
        *(
            _joined(event, ending) | _joined(ending, event)
            for ending in ("timestamp", "datetime", "at", "date", "on")
            for event in _EVENTS.split()
        ),
        {"date"},
        *(_joined(event, "time") for event in _EVENTS.split()),
        {"time"},
        {"tdat", "eventts", "dateadded"},
        *({name} for name in _VAGUE_TIMES),
    ],
    "title": [_ITEM_NAMES, {"title"}, _joined(_ITEMS, "description"), {"description"}],
    "basket": [
        _joined("basket", _IDS) | {"basket"},
        _joined(_ORDERS, "id key uuid guid") | _joined("id", _ORDERS) | {"tid"},
        _joined(_ORDERS, "no nr num number code ref reference"),
        set(_ORDERS.split()) - {"cart"},
        VISITS,
    ],
    "event": [
        _joined("event action behavior behaviour interaction activity", "type kind name"),
        {"event", "action", "behavior", "behaviour", "interaction", "activity"},
        {"feedbacktype"},
    ],
    "quantity": [
        {"quantity", "qty"},
        _joined("lineitem item product order ordered", "quantity qty")
        | _joined("quantity qty units", "ordered purchased sold"),
        {"units"},
    ],
    "rank": [{"rank", "ranking"}, {"position", "pos"}],
    "score": [{"score"}, *_one_by_one("prediction predicted relevance similarity est rating")],
}


NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
TIME = re.compile(r"\d{9,}(\.\d*)?|\d{1,4}[-./]\d\d?[-./]\d.*")
# The ids that exports write where they have none. Any of them may be a real id, too.
PLACEHOLDERS = [
    *("0", "0.0", "-1", "-1.0", "-", "?", "(null)", "<na>", "\\n", "na", "n/a", "nan"),
    *("null", "none", "nil", "undefined", "unknown", "missing", "guest", "anonymous", "anon"),
]


def pattern_of(text: str) -> str:
    """What is left of a value when its digits and its letters all look alike: `a-0`."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """`User ID`, `user_id`, `userId` and RecBole's `user_id:token` are one name."""
    untyped = re.sub(r":(token|float)\w*$|\s*\((utc|s|ms)\)$", "", name.strip().casefold())
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", untyped))
