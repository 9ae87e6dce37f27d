"""The requests and the answers. They check what comes in, and make up /openapi.json."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self, get_origin

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError
from pydantic import WithJsonSchema as Described

from cfsql.errors import UsageError, check_choice
from cfsql.serving.http.manners import in_words
from cfsql.serving.lists import MAX_RANKED
from cfsql.serving.values import MAX_EVENTS, MAX_EXCLUDED, MAX_ITEMS, MAX_N, MAX_TEXT

_FILTER = "filter."
_TEXT = {"anyOf": [{"type": "string", "minLength": 1, "maxLength": MAX_TEXT}, {"type": "number"}]}
_TIME = {
    "anyOf": [
        {"type": "string", "description": "ISO 8601."},
        {"type": "number", "description": "Unix seconds or milliseconds."},
    ]
}

# `Live` reads these two, so that an id or a time means the same over HTTP and in Python.
Text = Annotated[Any, Described(_TEXT)]
Time = Annotated[Any, Described(_TIME)]


class Query(BaseModel):
    """The parameters of an address. An empty one counts as not given, as a template leaves it.

    FastAPI's own reading of them would cost an eighth of the rate of lists.
    """

    @classmethod
    def of(cls, request: Request) -> Self:
        repeatable = _repeatable(cls)
        given: dict[str, Any] = {"filter": defaultdict(list)}
        for name, value in request.query_params.multi_items():
            is_filter = name.startswith(_FILTER) and f"{_FILTER}COLUMN" in repeatable
            if not is_filter and name not in repeatable:
                check_choice("A parameter", name, tuple(repeatable))
            if not value:
                continue
            if is_filter:
                given["filter"][name.removeprefix(_FILTER)].append(value)
            elif repeatable[name]:
                given.setdefault(name, []).append(value)
            elif name in given:
                raise UsageError(f"{name} is given more than once. Give it once.")
            else:
                given[name] = value
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise UsageError(in_words(error.errors()[0])) from None

    @classmethod
    def described(cls) -> dict[str, Any]:
        """For a route's `openapi_extra`."""
        schema = cls.model_json_schema()
        required = schema.get("required", ())
        return {
            "parameters": [
                {"name": name, "in": "query", "required": name in required, "schema": one}
                for name, one in schema["properties"].items()
            ]
        }


@cache
def _repeatable(query: type[Query]) -> dict[str, bool]:
    return {
        f"{_FILTER}COLUMN" if name == "filter" else name: get_origin(field.annotation) is list
        for name, field in query.model_fields.items()
    }


class ListQuery(Query):
    user: str | None = Field(None, description="The user, who may be new.")
    placement: str | None = Field(None, description="The default placement if left out.")
    n: int = Field(10, ge=1, le=MAX_N, description="The length of the page.")
    after: str | None = Field(None, description="The `next` of the page before.")
    exclude: list[str] = Field([], max_length=MAX_EXCLUDED, description="Items to leave out.")
    filter: dict[str, list[str]] = Field(
        {},
        description="Values of the catalogue's columns, each as in filter.category=Tea.",
        json_schema_extra={"propertyNames": {"pattern": r"^filter\."}},
    )


class RecommendQuery(ListQuery):
    item: list[str] = Field([], max_length=MAX_ITEMS, description="The visit, the oldest first.")


class SimilarQuery(ListQuery):
    item: str = Field(description="The item that is being viewed.")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Event(Body):
    user_id: Text
    item_id: Text
    event: Text | None = Field(None, description="Its kind, such as view, purchase or impression.")
    time: Time | None = Field(None, description="Now by default.")
    quantity: float | None = None
    rating: float | None = None
    basket_id: Text | None = None
    placement: Text | None = Field(None, description="Where the item was shown or clicked.")
    event_id: Text | None = Field(None, description="An event that is sent again is stored once.")


Events = Annotated[
    Annotated[Event, Tag("event")]
    | Annotated[list[Event], Field(max_length=MAX_EVENTS), Tag("events")],
    Discriminator(lambda body: "events" if isinstance(body, list) else "event"),
]


class Ranking(Body):
    user: Text | None = None
    items: list[Text] = Field(max_length=MAX_RANKED)
    placement: str | None = None


class Merging(Body):
    into: Text = Field(description="The user who gets the visitor's history.")


class Availability(Body):
    available: bool


class Listed(BaseModel):
    rank: int
    item_id: str
    score: float | None = Field(description="Null for an item that /rank does not know.")
    title: str | None
    reason: str | None


class Items(BaseModel):
    items: list[Listed]
    arm: Literal["control", "model"] | None = Field(None, description="Only during a trial.")


class PageOfItems(Items):
    next: str | None = Field(description="What `after` takes, or null on the last page.")


class Recorded(BaseModel):
    recorded: int = Field(description="The request's events. One that was sent before counts once.")


class Merged(BaseModel):
    merged: str
    into: str
    events: int = Field(description="How many recorded events have moved.")


class Available(BaseModel):
    item_id: str
    available: bool


class Erased(BaseModel):
    erased: str


class Health(BaseModel):
    status: Literal["ok", "unavailable"]
    published_at: datetime | None = None


class Problem(BaseModel):
    detail: str = Field(description="The cause, and what to do.")
