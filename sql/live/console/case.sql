-- What the publication has on one item in one placement for one user, to start "why not" from.
-- Input:  placements, users, items, candidates, rules; $placement, $user_id, $item_id
-- Output: one row. The numbers are null for a stranger and for an unknown item.
select
    placements.placement_no,
    placements.include_seen,
    placements.is_bought_only,
    users.user_no,
    items.item_no,
    candidates.rank as stored_rank,
    candidates.plain_rank,
    variety.rule is not null as has_variety,
    cap.rule is not null as has_caps,
    (
        select min(rank) from candidates as own
        where own.placement_no = placements.placement_no and own.user_no = users.user_no
    ) is not null as has_list
from placements
left join users on users.user_id = $user_id
left join items on items.item_id = $item_id
left join rules as variety
    on placements.placement_no = variety.placement_no and variety.rule = 'variety'
left join rules as cap on placements.placement_no = cap.placement_no and cap.rule = 'max_per'
left join candidates
    on
        placements.placement_no = candidates.placement_no
        and users.user_no = candidates.user_no and items.item_no = candidates.item_no
where placements.name = $placement;
