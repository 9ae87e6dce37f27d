-- A baseline walks the line-up just far enough to pass $n items that the user may be shown.
-- `random` starts at a place drawn for the user, wraps round, and scores from 1 down.
-- Input:  lineup, served, hidden (the pairs that will be removed); $n, $shuffled, $seed
-- Output: scores (user_no, item_no, score)
with line as (
    select count(*) as size, count(case when is_allowed then 1 end) as allowed
    from lineup
),

obstacles as (
    select user_no, count(*) as size
    from hidden
    group by user_no
),

walkers as (
    select
        served.number as user_no,
        line.size,
        line.allowed,
        least($n + coalesce(obstacles.size, 0), line.allowed) as steps,
        case
            when $shuffled then draw(concat(cast($seed as varchar), '>', served.id)) % line.size
            else 0
        end as origin
    from served
    left join obstacles on served.number = obstacles.user_no
    cross join line
    where line.allowed > 0
),

walks as (
    select
        walkers.*,
        origins.allowed_before,
        unnest(generate_series(0, walkers.steps - 1)) as step
    from lineup as origins
    inner join walkers on origins.place = walkers.origin
)

select
    walks.user_no,
    lineup.item_no,
    case
        when $shuffled
            then 1 - ((lineup.place - walks.origin + walks.size) % walks.size) / walks.size
        else lineup.score
    end as score
from walks
inner join lineup
    on
        (walks.allowed_before + walks.step) % walks.allowed = lineup.allowed_before
        and lineup.is_allowed;
