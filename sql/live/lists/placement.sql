-- The first step of every call: the placement that it names, or the default one, and the user.
-- Input:  placements, users, events, pins, caps; $placement, $user_id
-- Output: one row, or none if no placement has that name. Its columns are parameters of the later
--         steps. user_no is null for a stranger.
select
    placement_no,
    visit_weight,
    include_seen,
    is_bought_only,
    liked,
    agreement,
    (
        select user_no from users
        where user_id = $user_id
    ) as user_no,
    exists(
        select 1 from events
        where user_id = $user_id
    ) as has_events,
    exists(
        select 1 from caps
        where placement_no = chosen.placement_no
    ) as has_caps,
    (
        select count(*) from pins
        where placement_no = chosen.placement_no
    ) as pin_count
from placements as chosen
where placement_no = (
    select coalesce(min(case when name = 'default' then placement_no end), min(placement_no))
    from placements
    where name = $placement or $placement is null
);
