"""Erasing people from a target, and remembering that without their ids.

An erasure holds as of its time: the target takes no earlier event of that person again, and serves
no publication's rows that rest on one.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from cfsql.serving import schema
from cfsql.serving.schema import PREVIOUS, SPARE
from cfsql.serving.target import Row, Session, Target, as_time

_IN_FORCE = "(lifted_at is null or lifted_at < erased_at)"
_EVER = datetime(9999, 1, 1, tzinfo=UTC)
# While a publication is being written, an erased user's number stays under this mark in place of
# the id, so that their later rows can be found. No id starts with a space.
_WITHHELD = " erased "
_NOTE = """
    insert into erasures (digest, key, erased_at, lifted_at)
    values ($digest, $key, $erased_at, $lifted_at)
    on conflict (digest) do update set
        erased_at = case
            when excluded.erased_at > erasures.erased_at then excluded.erased_at
            else erasures.erased_at
        end,
        lifted_at = case
            when excluded.lifted_at > erasures.lifted_at then excluded.lifted_at
            else coalesce(erasures.lifted_at, excluded.lifted_at)
        end
"""


@dataclass(frozen=True)
class Erasure:
    digest: str
    key: str
    erased_at: datetime
    lifted_at: datetime | None = None

    @property
    def is_in_force(self) -> bool:
        return self.lifted_at is None or self.lifted_at < self.erased_at


def new_key() -> str:
    return secrets.token_hex(16)


def digest(key: str, user_id: str) -> str:
    """The inner hash is what format 1 stored, so its erasures could become keyed without ids."""
    return sha256((key + sha256(user_id.encode()).hexdigest()).encode()).hexdigest()


def noted(target: Target) -> list[Erasure]:
    rows = target.rows("select digest, key, erased_at, lifted_at from erasures order by digest")
    return [
        Erasure(found, key, as_time(erased_at), lifted_at and as_time(lifted_at))
        for found, key, erased_at, lifted_at in rows
    ]


def erased_among(target: Target, user_ids: Iterable[str]) -> dict[str, datetime]:
    with target.reading() as session:
        return times(session, user_ids)


def times(session: Session, user_ids: Iterable[str]) -> dict[str, datetime]:
    """The users who are erased, each with the time up to which they are."""
    whose = _digests(session, user_ids)
    if not whose:
        return {}
    rows = session.run(
        f"select digest, erased_at from erasures where {_among('digest')} and {_IN_FORCE} "
        "order by erased_at",
        ids=list(whose),
    )
    return {whose[found]: as_time(erased_at) for found, erased_at in rows}


def erase(target: Target, user_ids: Iterable[str], thorough: bool = False) -> list[str]:
    """Returns the ids with those of their merged visitors. `thorough` also compacts the files."""
    with target.erasing:
        with target.writing() as session:
            people = list(_delete(session, dict.fromkeys(user_ids, _EVER)))
            _note_people(session, dict.fromkeys(people, _after_liftings(session, people)))
        target.scrub(people, thorough)
    return people


def adopt(target: Target, erasures: Iterable[Erasure]) -> None:
    """Takes over a database's erasures and liftings, and deletes what the new erasures cover."""
    known = {one.digest: one for one in noted(target)}
    news = [one for one in erasures if _is_news(one, known.get(one.digest))]
    if not news:
        return
    with target.erasing:
        found = _find(target, [one for one in news if _covers_more(one, known.get(one.digest))])
        with target.writing() as session:
            people = _delete(session, found) if found else {}
            _note(session, news)
            _note_people(session, {one: people[one] for one in people.keys() - found.keys()})
        if people:
            target.scrub(list(people), thorough=True)


def lift(target: Target, user_ids: Iterable[str]) -> int:
    """Lets the users' earlier events in again. Returns how many of the users were erased."""
    with target.writing() as session:
        erased = times(session, user_ids)
        whose = _digests(session, erased)
        session.run_each(
            "update erasures set lifted_at = $time where digest = $digest",
            [{"digest": one, "time": max(session.now(), erased[whose[one]])} for one in whose],
        )
    return len(erased)


def withheld(session: Session, users: Sequence[Row]) -> list[Row]:
    """A page of a draft's users. The id of one who is erased never reaches the target's files."""
    erased = times(session, (user_id for user_id, _, _ in users))
    return [
        (f"{_WITHHELD}{number}", number, None)
        if user_id in erased and (first_at is None or as_time(first_at) <= erased[user_id])
        else (user_id, number, first_at)
        for user_id, number, first_at in users
    ]


def drop_withheld(session: Session, prefix: str) -> int:
    """Deletes the rows of a draft's erased users, and returns how many users they are."""
    marked = f"from {prefix}users where user_id like '{_WITHHELD}%'"
    numbers = [number for (number,) in session.run(f"select user_no {marked}")]
    _delete_numbered(session, prefix, numbers)
    return len(numbers)


def _among(column: str) -> str:
    return f"{column} in (select value from json_each($ids))"


def _digests(session: Session, user_ids: Iterable[str]) -> dict[str, str]:
    """The id behind each digest that these users can have here."""
    keys = [key for (key,) in session.run("select key from erasure_keys")]
    return {
        digest(key, spelling): user_id
        for user_id in (user_ids if keys else ())
        for spelling in session.spellings(user_id)
        for key in keys
    }


def _after_liftings(session: Session, user_ids: Sequence[str]) -> datetime:
    """Now, unless a database whose clock is ahead has lifted their erasure later than that."""
    latest = f"select max(lifted_at) from erasures where {_among('digest')}"
    lifted_at = session.value(latest, ids=list(_digests(session, user_ids)))
    now = session.now()
    return max(now, as_time(lifted_at) + timedelta.resolution) if lifted_at else now


def _note_people(session: Session, people: Mapping[str, datetime]) -> None:
    key = session.value("select min(key) from erasure_keys") or new_key()
    erasures = [
        Erasure(digest(key, spelling), key, erased_at)
        for user_id, erased_at in people.items()
        for spelling in session.spellings(user_id)
    ]
    _note(session, erasures)


def _note(session: Session, erasures: Sequence[Erasure]) -> None:
    keys = [{"key": key} for key in {one.key for one in erasures}]
    session.run_each("insert into erasure_keys values ($key) on conflict do nothing", keys)
    session.run_each(_NOTE, map(asdict, erasures))


def _is_news(given: Erasure, known: Erasure | None) -> bool:
    if known is None or given.erased_at > known.erased_at:
        return True
    if given.lifted_at is None:
        return False
    return known.lifted_at is None or given.lifted_at > known.lifted_at


def _covers_more(given: Erasure, known: Erasure | None) -> bool:
    if known is None:
        return given.is_in_force
    is_lifted_here = known.lifted_at is not None and known.lifted_at >= given.erased_at
    return given.is_in_force and given.erased_at > known.erased_at and not is_lifted_here


def _find(target: Target, erasures: Sequence[Erasure]) -> dict[str, datetime]:
    """The people behind some digests, found by hashing every id that the target has."""
    found: dict[str, datetime] = {}
    if not erasures:
        return found
    wanted, keys = {one.digest: one.erased_at for one in erasures}, {one.key for one in erasures}
    with target.reading() as session:
        tables = ["users", f"{PREVIOUS}users", f"{SPARE}users", *schema.NAMING]
        columns = [("user_id", one) for one in tables if session.kind_of(one) == "table"]
        for column, table in [*columns, ("visitor_id", "merges")]:
            for (user_id,) in session.run(f"select distinct {column} from {table}"):
                for key in keys:
                    if erased_at := wanted.get(digest(key, user_id)):
                        found[user_id] = max(erased_at, found.get(user_id, erased_at))
    return found


def _delete(session: Session, users: Mapping[str, datetime]) -> dict[str, datetime]:
    """Deletes what the users and their visitors did up to each one's time. Returns them all."""
    session.hold_publications()
    early = _with_visitors(session, users)
    _unpublish(session, early)  # the slow part, during which PostgreSQL goes on recording
    session.hold_recording()
    people = early | _with_visitors(session, users)
    _unpublish(session, {one: people[one] for one in people.keys() - early.keys()})
    each = [{"id": user_id, "until": until} for user_id, until in people.items()]
    for table, time in schema.NAMING.items():
        if session.kind_of(table) == "table":
            session.run_each(f"delete from {table} where user_id = $id and {time} <= $until", each)
    session.run_each("delete from merges where visitor_id = $id and merged_at <= $until", each)
    return people


def _with_visitors(session: Session, users: Mapping[str, datetime]) -> dict[str, datetime]:
    merges = session.run(
        f"select visitor_id, user_id from merges where {_among('user_id')}", ids=list(users)
    )
    return {visitor: users[user_id] for visitor, user_id in merges} | dict(users)


def _unpublish(session: Session, people: Mapping[str, datetime]) -> None:
    for prefix in ("", PREVIOUS, SPARE) if people else ():
        if session.kind_of(f"{prefix}users") is None:
            continue
        rows = session.run(
            f"select user_id, user_no, first_at from {prefix}users where {_among('user_id')}",
            ids=list(people),
        )
        covered = [
            {"id": user_id, "number": number, "mark": f"{_WITHHELD}{number}"}
            for user_id, number, first_at in rows
            if first_at is None or as_time(first_at) <= people[user_id]
        ]
        _delete_numbered(session, prefix, [one["number"] for one in covered])
        if prefix == SPARE:
            session.run_each(f"insert into {SPARE}users values ($mark, $number, null)", covered)


def _delete_numbered(session: Session, prefix: str, numbers: Sequence[int]) -> None:
    theirs = "user_no in (select cast(value as integer) from json_each($numbers))"
    placed = " and placement_no in (select placement_no from {}placements)"  # the keys start so
    for table in schema.published().values() if numbers else ():
        needed = [table.name] if table.is_shared else [table.name, "placements"]
        if "user_no" in table.columns and all(session.kind_of(prefix + one) for one in needed):
            condition = theirs + ("" if table.is_shared else placed.format(prefix))
            session.run(
                f"delete from {prefix}{table.name} where {condition}",
                numbers=list(map(str, numbers)),
            )
