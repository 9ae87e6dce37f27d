-- The tables that outlast a publication. Times are in UTC; SQLite has them as text, in the form
-- 2024-11-15 09:30:00.000000, and has a list of ids as a JSON array.
-- Output: the tables below, empty
create table cfsql_format (
    version integer primary key
);

-- A shop may put views of its own in place of events and availability. Its view of events needs
-- only the first seven columns. The receipt is a hash of the event_id, or else of the values and
-- the time as they were sent, and is null if neither an id nor a time was sent.
create table events (
    user_id text not null,
    item_id text not null,
    time timestamptz not null,
    event text,
    quantity double precision,
    rating double precision,
    basket_id text,
    placement text,
    event_id text,
    receipt text,
    event_no integer primary key autoincrement
);
create index events_by_user on events (user_id, time);
create index events_by_pair on events (user_id, item_id);
create index events_by_time on events (time);
create unique index events_by_receipt on events (receipt)
where receipt is not null;

-- The events that only say what was shown. They are many, and no list or model reads them.
create table impressions (
    user_id text not null,
    item_id text not null,
    time timestamptz not null,
    event text,
    quantity double precision,
    rating double precision,
    basket_id text,
    placement text,
    event_id text,
    receipt text,
    event_no integer primary key autoincrement
);
create index impressions_by_user on impressions (user_id, time);
create index impressions_by_time on impressions (time);
create unique index impressions_by_receipt on impressions (receipt)
where receipt is not null;

create table availability (
    item_id text primary key,
    available boolean not null
) without rowid;

-- The visitor's events up to merged_at are the user's, unless an earlier merge has them.
create table merges (
    visitor_id text,
    merged_at timestamptz,
    user_id text not null,
    primary key (visitor_id, merged_at)
) without rowid;
create index merges_by_user on merges (user_id);
create index merges_by_time on merges (merged_at);

-- The digest is sha256(key || sha256(user_id)), all in hexadecimal. An erasure keeps its random
-- key when it travels between a database and its targets. It holds unless it was lifted later.
create table erasures (
    digest text primary key,
    erased_at timestamptz not null,
    key text not null,
    lifted_at timestamptz
) without rowid;

create table erasure_keys (
    key text primary key
) without rowid;

-- The trial with the highest number is the current one, unless it has ended. One that names its
-- placement is followed by every caller; the others are about the default placement. The control
-- gets its placement, the model of another target, or else the best-sellers.
create table trials (
    trial_no integer primary key,
    control_share double precision not null check (control_share > 0 and control_share < 1),
    control_model text,
    started_at timestamptz not null default current_timestamp,
    placement text,
    control_placement text,
    ended_at timestamptz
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

-- Each run of `sync`. The outcome is running, published, refused, failed or killed.
create table nights (
    night_no integer primary key,
    started_at timestamptz not null,
    ended_at timestamptz,
    outcome text not null,
    message text,
    details text not null
);
