-- The tables that outlast a publication. Times are in UTC; SQLite has them as text, in the form
-- 2024-11-15 09:30:00.000000, and has a list of ids as a JSON array.
-- Output: the tables below, empty but for the format's number
create table cfsql_format (
    version integer not null
);
insert into cfsql_format values (1);

-- A shop may put views of its own in place of these two.
create table events (
    user_id text not null,
    item_id text not null,
    time timestamptz not null,
    event text,
    quantity double precision,
    rating double precision,
    basket_id text
);
create index events_by_user on events (user_id, time);

create table availability (
    item_id text primary key,
    available boolean not null
) without rowid;

-- The SHA-256 of each user who was erased here, and whom a publication must not bring back.
create table erasures (
    digest text primary key,
    erased_at timestamptz not null
) without rowid;

-- The trial with the highest number is the current one. No control model means the best-sellers.
create table trials (
    trial_no integer primary key,
    control_share double precision not null check (control_share > 0 and control_share < 1),
    control_model text,
    started_at timestamptz not null default current_timestamp
);

create table assignments (
    user_id text,
    trial_no integer,
    arm text not null,
    assigned_at timestamptz not null,
    primary key (user_id, trial_no)
) without rowid;

create table shown (  -- noqa: PRS
    user_id text not null,
    shown_at timestamptz not null,
    items text[] not null
);
create index shown_by_user on shown (user_id, shown_at);
create index shown_by_time on shown (shown_at);
