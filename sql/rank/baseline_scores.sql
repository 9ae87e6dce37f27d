-- A baseline walks the line-up just far enough to pass N items that the user has not seen.
-- `popular` starts at the front and scores n(j). `random` starts at a place drawn for the user,
-- wraps round, and scores from 1 down.
-- Input:  cf.lineup, cf.served, cf.sets; the batch $first to $last; $baseline, $seed, $n,
--         $include_seen, $fallback (serves users without a history too)
-- Output: scores (user_no, item_no, score)
create or replace temp view scores as
with line as (
    select
        count(*) as size,
        count(case when is_allowed then 1 end) as allowed
    from cf.lineup
),

walkers as (
    select
        served.node as user_no,
        line.size,
        line.allowed,
        least($n + coalesce(sets.degree, 0), line.allowed) as steps,
        case when $baseline = 'popular' then 0 else cast(concat(
            '0x', left(md5(concat(cast($seed as varchar), '>', coalesce(served.id, ''))), 8)
        ) as bigint) % line.size end as origin
    from cf.served as served
    left join cf.sets as sets on served.node = sets.node
    cross join line
    where
        served.node between $first and $last
        and (sets.node is not null or $fallback)
        and line.allowed > 0
),

walks as (
    select
        walkers.*,
        origins.allowed_before,
        unnest(generate_series(0, walkers.steps - 1)) as step
    from walkers
    inner join cf.lineup as origins on walkers.origin = origins.place
),

seen as (
    select
        node,
        unnest(members) as item_no
    from cf.sets
    where node between $first and $last and not $include_seen
)

select
    walks.user_no,
    lineup.item_no,
    case
        when $baseline = 'popular' then cast(lineup.degree as double)
        else 1 - ((lineup.place - walks.origin + walks.size) % walks.size) / walks.size
    end as score
from walks
inner join cf.lineup as lineup
    on
        (walks.allowed_before + walks.step) % walks.allowed = lineup.allowed_before
        and lineup.is_allowed
anti join seen on walks.user_no = seen.node and lineup.item_no = seen.item_no;
