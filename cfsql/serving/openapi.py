"""The parts of /openapi.json that the routes' signatures do not show."""

from typing import Any

from fastapi import FastAPI

from cfsql.serving.values import MAX_BODY, MAX_EVENTS, MAX_EXCLUDED, MAX_ITEMS, MAX_N, MAX_TEXT

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string", "maxLength": MAX_TEXT}
_NUMBER: Schema = {"type": "number"}


def _object(required: Schema, **optional: Schema) -> Schema:
    return {"type": "object", "required": list(required), "properties": required | optional}


def _array(of: Schema, most: int) -> Schema:
    return {"type": "array", "items": of, "maxItems": most}


def _content(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _parameter(name: str, schema: Schema, description: str, required: bool = False) -> Schema:
    return {
        "name": name,
        "in": "query",
        "schema": schema,
        "description": description,
        "required": required,
    }


def _responses(answer: Schema) -> Schema:
    problem = _content(_object({"detail": {"type": "string"}}))
    return {
        "200": _content(answer),
        "4XX": {"description": "The request is at fault, and `detail` says how."} | problem,
        "503": {"description": "The target cannot be reached."} | problem,
    }


def _write(body: Schema, answer: Schema) -> Schema:
    described = {"required": True, "description": f"At most {MAX_BODY:,} bytes."}
    return {"requestBody": described | _content(body), "responses": _responses(answer)}


_RULES = [
    _parameter("n", {"type": "integer", "minimum": 1, "maximum": MAX_N, "default": 10}, "Length."),
    _parameter("exclude", _array(_TEXT, MAX_EXCLUDED), "Items to leave out."),
    _parameter(
        "filter",
        {"type": "object", "propertyNames": {"pattern": r"^filter\."}},
        "Values of the catalogue's columns, each as in filter.category=Tea.",
    ),
]
_LISTED = _object(
    {
        "rank": {"type": "integer"},
        "item_id": _TEXT,
        "score": _NUMBER,
        "title": {"type": ["string", "null"]},
        "reason": {"type": ["string", "null"]},
    }
)
_ITEMS = {"items": _array(_LISTED, MAX_N)}
_EVENT = _object(
    {"user_id": _TEXT, "item_id": _TEXT},
    event=_TEXT,
    time={"type": ["string", "number"], "description": "ISO 8601 or Unix seconds; now by default."},
    quantity=_NUMBER,
    rating=_NUMBER,
    basket_id=_TEXT,
)
_AVAILABLE = {"available": {"type": "boolean"}}

RECOMMEND = {
    "parameters": [
        _parameter("user", _TEXT, "The user, who may be new."),
        _parameter("item", _array(_TEXT, MAX_ITEMS), "The visit's items, the oldest first."),
        *_RULES,
    ],
    "responses": _responses(_object(_ITEMS, arm={"enum": ["control", "model"]})),
}
SIMILAR = {
    "parameters": [_parameter("item", _TEXT, "The item being viewed.", required=True), *_RULES],
    "responses": _responses(_object(_ITEMS)),
}
EVENTS = _write(
    {"oneOf": [_EVENT, _array(_EVENT, MAX_EVENTS)]}, _object({"recorded": {"type": "integer"}})
)
AVAILABILITY = _write(_object(_AVAILABLE), _object({"item_id": _TEXT} | _AVAILABLE))


def add_token(app: FastAPI) -> None:
    """Marks the writes as needing the token. FastAPI keeps the description that this changes."""
    described = app.openapi()
    token = {"type": "http", "scheme": "bearer", "description": "The server's CFSQL_TOKEN."}
    described.setdefault("components", {})["securitySchemes"] = {"token": token}
    for operations in described["paths"].values():
        for method, operation in operations.items():
            operation["security"] = [{"token": []}] + [{}] * (method == "get")
