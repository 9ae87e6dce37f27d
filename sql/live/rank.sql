-- A given list in a user's order, after the same steps as recommend.sql:
--     score = 3 * the item's share of the user's live list + its share of the best-sellers
-- That is halved for an item that the user has had just once, since few such are wanted again.
-- bench/reorder.py measures the result, and both numbers were chosen on its validation data.
-- Input:  items, best_sellers, history, reasons; the list $given, which has each id once, the
--         columns of placement.sql, and the parameters of the files that it includes
-- Output: item_id, score, title, reason, in order. An unknown item has no score.
-- Ties:   keep the given order.
-- noqa: disable=LT14
with sums as materialized (
    select * from sums()
)

select
    given.value as item_id,
    case
        when items.item_no is null then null
        when $personal and (
            select times from history
            where user_no = $user_no and item_no = items.item_no and turn = 1
        ) = 1 then 0.5
        else 1
    end * (3 * coalesce(sums.mix, 0) + coalesce(best_sellers.share, 0)) as score,
    items.title,
    (
        select reason from reasons
        where placement_no = $placement_no and reason_no = coalesce(case
            when sums.stored_rank is not null
                then (select reason_no from stored() where rank = sums.stored_rank)
        end, best_sellers.reason_no)
    ) as reason
from json_each($given) as given
left join items on given.value = items.item_id
left join sums on items.item_no = sums.item_no
left join best_sellers
    on best_sellers.placement_no = $placement_no and items.item_no = best_sellers.item_no
order by score desc nulls last, given.key asc;
