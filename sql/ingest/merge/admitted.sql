-- Whose events they are: a merged visitor's belong to the user, and an erased person's to no one.
-- Input:  incoming, arrived_merges, cfsql_merges, erased (from store/erased.sql)
-- Output: new_merges; aliases (a visitor's user, for the times after `since` and up to merged_at);
--         the macro admitted, for any table of events; admitted_rows (those of incoming)
create or replace temp table new_merges as
select * from arrived_merges
anti join erased as visitors on visitor_id = visitors.user_id and merged_at <= visitors.erased_at
anti join erased on arrived_merges.user_id = erased.user_id and merged_at <= erased.erased_at
except
select * from store.cfsql_merges;

-- The user may later have been merged into another in turn.
create or replace temp table aliases as  -- noqa: PRS
with recursive merges as (
    select * from store.cfsql_merges
    union all
    select * from new_merges
),

chains as (
    select *, merged_at as reached_at from merges
    union all
    select chains.visitor_id, chains.merged_at, later.user_id, later.merged_at as reached_at
    from chains
    inner join merges as later
        on chains.user_id = later.visitor_id and chains.reached_at < later.merged_at
    qualify row_number() over (
        partition by chains.visitor_id, chains.merged_at order by later.merged_at
    ) = 1
)

select
    visitor_id,
    merged_at,
    lag(merged_at) over (partition by visitor_id order by merged_at) as since,
    arg_max(user_id, reached_at) as user_id
from chains
group by visitor_id, merged_at;

-- An event without a time counts as the earliest.
create or replace temp macro admitted(source) as table
    with owned as (
        select entries.* replace (coalesce(aliases.user_id, entries.user_id) as user_id)
        from query_table(source) as entries
        anti join erased
            on
                entries.user_id = erased.user_id
                and (entries.rated_at > erased.erased_at) is not true
        left join aliases
            on
                entries.user_id = aliases.visitor_id
                and (entries.rated_at > aliases.merged_at) is not true
                and (aliases.since is null or entries.rated_at > aliases.since)
    )

    select * from owned
    anti join erased
        on owned.user_id = erased.user_id and (owned.rated_at > erased.erased_at) is not true;

create or replace temp view owned_rows as
select * from admitted('incoming');

-- Without merges and erasures, as is usual, the later steps are planned sooner.
set variable rows_to_admit = if(
    exists(from aliases) or exists(from erased), 'owned_rows', 'incoming'
);

create or replace temp view admitted_rows as
select * from query_table(getvariable('rows_to_admit'));
