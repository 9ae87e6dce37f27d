"""Fitting models, and asking them for lists, reasons and ratings."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cfsql.cli import tables
from cfsql.cli.app import (
    A_MODEL,
    DATA,
    ITEM_RULES,
    RULES,
    SOME_RULES,
    Items,
    ModelName,
    Save,
    Users,
    command,
    list_options,
    reading_options,
    split_ids,
)
from cfsql.cli.options import (
    Cluster,
    pick,
)
from cfsql.cli.session import opened
from cfsql.parts import PARTS
from cfsql.ranking import ratings
from cfsql.ranking.model import MODEL_OPTIONS
from cfsql.tasks.audience import RULES as AUDIENCE_RULES
from cfsql.tasks.audience import Audience

Item = Annotated[
    list[str] | None, Option(metavar="ID", help="An item's id or title. Repeat it for several.")
]
_MODELS = {part.as_model(): part.summary for part in PARTS.values()} | {
    "blend": "several of these, weighted by --mix",
    "tuned": "what `cfsql tune` chose",
    "NAME": "what `cfsql fit --as NAME` stored",
}
_RECOMMEND = "List the best items for a user, by one of these models.\n\n\b\n" + "\n".join(
    f"{name:<10}{summary}" for name, summary in _MODELS.items()
)


@command(
    "fit",
    ["fit itemcf", "fit usercf --k 200 --similarity iuf", "fit itemcf --via basket --as pages"],
    MODEL_OPTIONS,
)
def fit(
    model: ModelName,
    name: Annotated[
        str | None,
        Option("--as", metavar="NAME", help="Keep it under this name, which then serves as MODEL."),
    ] = None,
    n: Annotated[int, Option("--n", hidden=True)] = 0,
    **options: Any,
) -> None:
    """Store a model with all that it learns, for quick answers."""
    with opened(options, tables.plain) as db:
        db.fit(model, as_=name, **pick(options, MODEL_OPTIONS))


@command(
    "recommend",
    [
        "recommend itemcf --user 42",
        "recommend usercf --items 1,260,1196",
        'recommend tuned --all --where "stock > 0" --reasons --output lists.csv',
    ],
    RULES,
    MODEL_OPTIONS,
    DATA,
    Cluster.declared(),
    help=_RECOMMEND,
)
def recommend(
    model: ModelName,
    user: Users = None,
    users: Annotated[
        Path | None, Option(metavar="FILE", help="Make lists for the users in this file.")
    ] = None,
    items: Items = None,
    histories: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Make lists for people who are not in the data, from rows of user, item and time.",
        ),
    ] = None,
    everyone: Annotated[bool, Option("--all", help="Make a list for every user.")] = False,
    reasons: Annotated[bool, Option("--reasons", help="Give a reason for each item.")] = False,
    save: Save = False,
    **options: Any,
) -> None:
    whom: dict[str, Any] = {"users": users, "items": split_ids(items), "histories": histories}
    with opened(options | {"save": save}, tables.plain) as db:
        settings = list_options(options)
        db.recommend(model, user, all=everyone, reasons=reasons, save=save, **whom, **settings)


@command(
    "explain",
    ["explain itemcf --user 42", "explain blend --user 42 --item 1270"],
    SOME_RULES,
    MODEL_OPTIONS,
    DATA,
)
def explain(
    model: ModelName,
    user: Users = None,
    items: Items = None,
    item: Annotated[str | None, Option(metavar="ID", help="One item, by id or title.")] = None,
    predict: Annotated[bool, Option("--predict", help="Explain its predicted rating.")] = False,
    **options: Any,
) -> None:
    """Show the reasons behind each score, largest first."""
    is_table = options["format"] in (None, "table") and options["output"] is None
    with opened(options, tables.reasons(everything=item is not None)) as db:
        settings = list_options(options)
        db.explain(
            model,
            user,
            item,
            items=split_ids(items),
            in_words=is_table,
            predict=predict,
            **settings,
        )


@command(
    "predict",
    ["predict blend --user 42 --item 1270", "predict itemcf --pairs pairs.csv --output out.csv"],
    ratings.OPTIONS,
    DATA,
)
def predict(
    model: Annotated[str, Argument(metavar="MODEL", help=f"{', '.join(ratings.RATERS)}.")],
    user: Users = None,
    item: Item = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="Users and items.")] = None,
    **options: Any,
) -> None:
    """Predict the rating that a user would give an item."""
    with opened(options, tables.plain) as db:
        db.predict(
            model,
            user,
            item,
            pairs=pairs,
            **pick(options, ratings.OPTIONS),
            **reading_options(options),
        )


@command(
    "similar",
    [
        "similar --item 'Toy Story'",
        "similar --user 42",
        "similar --all --via basket --output pages.csv",
    ],
    ITEM_RULES,
    MODEL_OPTIONS,
    DATA,
)
def similar(
    model: Annotated[str | None, A_MODEL] = None,
    item: Item = None,
    user: Annotated[
        str | None, Option(metavar="ID", help="List the users who are like this one.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="List the neighbours of every item.")] = False,
    **options: Any,
) -> None:
    """List similar items or users, or what is bought together."""
    with opened(options, tables.plain) as db:
        items = item[0] if item and len(item) == 1 else item
        db.similar(model, item=items, user=user, all=everything, **list_options(options))


@command(
    "audience",
    ["audience itemcf --item 260 --n 100", "audience tuned --all --output letters.csv"],
    AUDIENCE_RULES,
    Audience.declared(),
    MODEL_OPTIONS,
    DATA,
    Cluster.declared(),
)
def audience(
    model: ModelName,
    item: Item = None,
    everything: Annotated[bool, Option("--all", help="List the audience of every item.")] = False,
    **options: Any,
) -> None:
    """List the people who are most likely to want an item, and do not have it."""
    with opened(options, tables.plain) as db:
        settings = list_options(options) | pick(options, Audience.declared())
        db.audience(model, item, all=everything, **settings)


@command("search", ["search 'star wars'"], {"n": RULES["n"]}, DATA)
def search(
    text: Annotated[str, Argument(metavar="TEXT", help="Words of a title.")], **options: Any
) -> None:
    """Find an item's id from its title."""
    with opened(options, tables.plain) as db:
        db.search(text, **pick(options, RULES))
