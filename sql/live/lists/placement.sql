-- The first step of every call: the placement that it names, or the default one, and the user.
-- Input:  placements, users, events, pins, caps; $placement, $user_id, $personal, $capped, and the
--         lists $items and $filter
-- Output: one row, or none if no placement has that name. user_no is null for a stranger.
with chosen as (
    select
        named.*,
        exists(
            select 1 from events
            where user_id = $user_id
        ) as has_events,
        $capped and exists (
            select 1 from caps
            where placement_no = named.placement_no
        ) as has_caps,
        (
            select count(*) from pins
            where placement_no = named.placement_no
        ) as pin_count
    from placements as named
    where
        placement_no = (
            select
                coalesce(min(case when name = 'default' then placement_no end), min(placement_no))
            from placements
            where name = $placement or $placement is null
        )
    limit 1  -- noqa: AM09
)

select
    placement_no,
    visit_weight,
    include_seen,
    is_bought_only,
    liked,
    agreement,
    agreement > 0 as has_bonus,
    (
        select user_no from users
        where user_id = $user_id
    ) as user_no,
    has_events,
    has_caps,
    pin_count,
    has_caps or pin_count > 0 as is_ruled,
    $filter is not null as is_filtered,
    $personal and ($items is not null or has_events) as has_visit
from chosen;
