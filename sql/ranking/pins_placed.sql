-- For --pin: moves each pinned item to its rank, or to the end of a list that is shorter.
-- Such a row scores 0, since the model has not chosen it.
-- Input:  lists, pins; $n
-- Output: lists (user_no, rank, item_no, score)
with marked as (
    select
        lists.*,
        pins.rank as wanted,
        row_number() over (
            partition by lists.user_no, pins.rank is null order by pins.rank, lists.rank
        ) as place
    from lists
    left join pins on lists.item_no = pins.item_no
    where pins.rank is null or pins.rank <= $n
),

-- The third pin, if it wants rank 7, has four of the other items before it.
placed as (
    select
        *,
        row_number() over (
            partition by user_no order by coalesce(wanted - place + 0.5, place), wanted
        ) as final_rank
    from marked
)

select user_no, cast(final_rank as integer) as rank, item_no, if(wanted is null, score, 0) as score
from placed
where final_rank <= $n;
