-- A baseline under --max-per: each user walks each lane just far enough to fill its quota.
-- Where lanes are simple, the first N whose best item is not hidden are sure to fill a list.
-- Input:  lanes, served, hidden (the pairs that will be removed); $n
-- Output: scores (user_no, item_no, score)
with obstacles as materialized (
    select hidden.user_no, lanes.lane, count(*) as size, min(lanes.place) = 0 as hides_head
    from hidden
    inner join lanes on hidden.item_no = lanes.item_no
    group by hidden.user_no, lanes.lane
),

hidden_heads as (
    select user_no, count(*) as size
    from obstacles
    where hides_head
    group by user_no
),

road as (
    select max(lane) as lanes, bool_and(is_simple) as is_simple from lanes
),

entered as (
    select
        served.number as user_no,
        unnest(generate_series(1, if(
            road.is_simple, least($n + coalesce(hidden_heads.size, 0), road.lanes), road.lanes
        ))) as lane
    from served
    left join hidden_heads on served.number = hidden_heads.user_no
    cross join road
    where road.lanes > 0
),

walks as (
    select
        entered.user_no,
        entered.lane,
        unnest(generate_series(
            0, least(heads.quota + coalesce(obstacles.size, 0), heads.size) - 1
        )) as place
    from entered
    inner join lanes as heads on entered.lane = heads.lane and heads.place = 0
    left join obstacles on entered.user_no = obstacles.user_no and entered.lane = obstacles.lane
)

select walks.user_no, lanes.item_no, lanes.score
from walks
inner join lanes on walks.lane = lanes.lane and walks.place = lanes.place;
