-- A given list in a user's order. In PostgreSQL it is cfsql.rank_items().
-- Input:  items, candidates, best_sellers, reasons; $placement_no, $user_no, $personal, and the list
--         $items, which has each id once
-- Output: item_id, score, title, reason, in order. An unknown item has no score.
-- Ties:   keep the given order.
with my_list as materialized (
    select item_no, share, reason_no from candidates
    where
        placement_no = $placement_no and user_no = $user_no and $personal
)

select
    given.value as item_id,
    case
        when items.item_no is not null
            then coalesce(my_list.share, 0) + coalesce(best_sellers.share, 0)
    end as score,
    items.title,
    reasons.reason
from json_each($items) as given
left join items on given.value = items.item_id
left join my_list on items.item_no = my_list.item_no
left join best_sellers
    on
        best_sellers.placement_no = $placement_no
        and items.item_no = best_sellers.item_no
left join reasons
    on
        reasons.placement_no = $placement_no
        and coalesce(my_list.reason_no, best_sellers.reason_no) = reasons.reason_no
order by score desc nulls last, given.key asc;
