-- The tables that each publication replaces. PostgreSQL gets them without "without rowid".
-- Users and items go by numbers, which follow the order of their ids and last for one publication.
-- Output: the tables below, empty

-- One row. The settings are JSON. A rating below `liked` casts no vote.
create table publication (
    published_at timestamptz primary key,
    model text not null,
    settings text not null,
    visit_weight double precision not null,
    include_seen boolean not null,
    liked double precision
) without rowid;

create table users (
    user_id text primary key,
    user_no integer not null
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
    is_number boolean not null
) without rowid;

create table attributes (
    item_no integer,
    name text,
    place integer,
    value text not null,
    primary key (item_no, name, place)
) without rowid;

-- Each user's list. The shares fall with the rank, and add up to 1.
create table candidates (
    user_no integer,
    rank integer,
    item_no integer not null,
    score double precision not null,
    share double precision not null,
    reason_no integer,
    primary key (user_no, rank)
) without rowid;

create table reasons (
    reason_no integer primary key,
    reason text not null
);

-- The pairs that the model has learned from, with the time of the latest event, and the pairs that
-- a rule bars.
create table history (
    user_no integer,
    item_no integer,
    latest_at timestamptz,
    is_barred boolean not null,
    primary key (user_no, item_no)
) without rowid;

-- What a new event on the voter adds to each item's score.
create table votes (
    voter_no integer,
    item_no integer,
    vote double precision not null,
    primary key (voter_no, item_no)
) without rowid;

-- What a new event weighs, by its kind and by how far back it is. Earlier steps cast no vote.
create table event_weights (
    event text primary key,
    weight double precision not null
) without rowid;

create table step_weights (
    step integer primary key,
    weight double precision not null
);

create table neighbours (
    item_no integer,
    rank integer,
    neighbour_no integer not null,
    similarity double precision not null,
    primary key (item_no, rank)
) without rowid;

create table best_sellers (
    rank integer primary key,
    item_no integer not null,
    reason_no integer
);
