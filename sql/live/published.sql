-- The tables that each publication replaces. PostgreSQL gets them without "without rowid".
-- Users and items go by numbers, which follow the order of their ids and last for one publication.
-- All placements share the tables before `placements`. The others start with placement_no.
-- Output: the tables below, empty

-- One row. The target had events up to recorded_until when the publication began, and those up to
-- new_after vote no more.
create table publication (
    published_at timestamptz primary key,
    has_sales boolean not null,
    recorded_until timestamptz,
    new_after timestamptz
) without rowid;

-- The meanings that --kinds gave, for meanings.sql.
create table corrections (
    kind text primary key,
    meaning text not null
) without rowid;

-- first_at is the time of the user's earliest event, or null if one has none.
create table users (
    user_id text primary key,
    user_no integer not null,
    first_at timestamptz
) without rowid;

create table items (
    item_no integer primary key,
    item_id text not null unique,
    title text,
    picture text
);

-- The catalogue: the names of its columns, and a row for each value in a cell.
create table attribute_names (
    name text primary key,
    is_number boolean not null,
    is_boolean boolean not null
) without rowid;

create table attributes (
    item_no integer,
    name text,
    place integer,
    value text not null,
    primary key (item_no, name, place),
    unique (name, value, item_no)
) without rowid;

-- The events that were learned from, with what ledger.sql made of them. A pair's latest has the
-- turn 1. Of events that nothing can undo, such as views and plays, only a kind's latest is here.
-- The row of turn 1 says how many times the user has bought or chosen the item.
create table history (
    user_no integer,
    item_no integer,
    turn integer,
    time timestamptz,
    event text,
    quantity double precision,
    rating double precision,
    basket_id text,
    meaning text not null,
    standing double precision not null,
    bars boolean not null,
    times integer,
    primary key (user_no, item_no, turn)
) without rowid;

-- A call that names no placement gets `default`, or else the lowest number. The settings are JSON.
-- A rating below `liked` casts no vote. A placement that is_bought_only is never filled up.
-- `agreement` weighs the bonus of an item that both the stored list and the votes favour.
create table placements (
    placement_no integer primary key,
    name text not null unique,
    model text not null,
    settings text not null,
    published_at timestamptz not null,
    visit_weight double precision not null,
    include_seen boolean not null,
    is_bought_only boolean not null,
    liked double precision,
    agreement double precision not null
);

-- Each user's list, without pins. The shares fall with the rank, and add up to 1. Under a cap or
-- variety, plain_rank is the rank without those, and the items that they pushed out follow the
-- list with the share 0. lists/sums.sql needs the ranks to stay below 2,048.
create table candidates (
    placement_no integer,
    user_no integer,
    rank integer,
    item_no integer not null,
    score double precision not null,
    share double precision not null,
    reason_no integer,
    plain_rank integer,
    primary key (placement_no, user_no, rank)
) without rowid;

-- because_item_no is the user's own item that a reason names, if it names one.
create table reasons (
    placement_no integer,
    reason_no integer,
    reason text not null,
    because_item_no integer,
    primary key (placement_no, reason_no)
) without rowid;

-- What a new event on the voter adds to each item's score.
create table votes (
    placement_no integer,
    voter_item_no integer,
    item_no integer,
    vote double precision not null,
    primary key (placement_no, voter_item_no, item_no)
) without rowid;

-- The sum of the sizes of each voter's votes.
create table vote_totals (
    placement_no integer,
    voter_item_no integer,
    total double precision not null,
    primary key (placement_no, voter_item_no)
) without rowid;

-- What a new event weighs, by its kind or meaning and by how far back it is. Earlier steps cast no
-- vote.
create table event_weights (
    placement_no integer,
    kind text,
    weight double precision not null,
    primary key (placement_no, kind)
) without rowid;

create table step_weights (
    placement_no integer,
    step integer,
    weight double precision not null,
    primary key (placement_no, step)
) without rowid;

create table neighbours (
    placement_no integer,
    item_no integer,
    rank integer,
    neighbour_item_no integer not null,
    similarity double precision not null,
    primary key (placement_no, item_no, rank)
) without rowid;

-- Every item that the rules allow, in the order in which it fills a list: unsold ones come last.
-- The share is the item's part of all that sold.
create table best_sellers (
    placement_no integer,
    rank integer,
    item_no integer not null,
    share double precision not null,
    reason_no integer,
    primary key (placement_no, rank),
    unique (placement_no, item_no)
) without rowid;

-- For filters: a shelf has the ranks of the best-sellers with one value, if many items have that.
-- A row holds the rank r as the bit r % 62 of the block r / 62. A shelf's size counts its rows.
create table shelves (
    placement_no integer,
    name text,
    value text,
    shelf_no integer not null,
    size integer not null,
    primary key (placement_no, name, value)
) without rowid;

create table shelved (
    placement_no integer,
    shelf_no integer,
    block integer,
    bits bigint not null,
    primary key (placement_no, shelf_no, block)
) without rowid;

-- The rules that were given, each by its option's name, such as max_per, and in words.
create table rules (
    placement_no integer,
    rule text,
    wording text not null,
    primary key (placement_no, rule)
) without rowid;

-- The items that are not among the best-sellers, with each rule that leaves them out.
create table left_out (
    placement_no integer,
    item_no integer,
    rule text,
    primary key (placement_no, item_no, rule)
) without rowid;

create table excluded_pairs (
    placement_no integer,
    user_no integer,
    item_no integer,
    primary key (placement_no, user_no, item_no)
) without rowid;

create table pins (
    placement_no integer,
    item_no integer,
    rank integer not null,
    primary key (placement_no, item_no)
) without rowid;

-- A list has at most `cap` items with one attribute, such as 'category: Tea', numbered by cap_no.
-- `marks` has all the item's numbers, as in '<3><17>', for a list to keep its tally in one text.
create table caps (
    placement_no integer,
    item_no integer,
    cap_no integer,
    attribute text not null,
    cap integer not null,
    marks text not null,
    primary key (placement_no, item_no, cap_no)
) without rowid;
