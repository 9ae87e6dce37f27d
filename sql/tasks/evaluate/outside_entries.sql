-- Another tool's lists, in order, with what is wrong with each row.
-- Input:  entries (user_id, item_id, rank, score, position), served, items, seen, stock;
--         $include_seen
-- Output: entries (user_id, item_id, user_no, item_no, place, and four flags). A user who is not
--         tested has no user_no.
-- Order:  by rank, then by the highest score, then as in the file.
with placed as (
    select
        user_id,
        item_id,
        rank is null and score is null as is_unplaced,
        row_number() over (
            partition by user_id order by rank asc nulls last, score desc nulls last, position asc
        ) as place
    from entries
)

select
    placed.*,
    served.number as user_no,
    items.number as item_no,
    placed.place
    > min(placed.place) over (partition by placed.user_id, placed.item_id) as is_repeat,
    seen.user_no is not null and not $include_seen as is_seen,
    stock.item_id is null as is_unknown
from placed
inner join items on placed.item_id = items.id
left join served on placed.user_id = served.id
left join seen on served.number = seen.user_no and items.number = seen.item_no
left join stock on placed.item_id = stock.item_id;
