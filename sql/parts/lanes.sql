-- For --max-per on a baseline: splits the line-up into lanes of items with the very same capped
-- values. A list can take only the first few of a lane, which are its quota.
-- Input:  lineup, caps; $n
-- Output: lanes (item_no, score, lane, place, quota, size, is_simple). Lanes are numbered from 1 by
--         their best item, and places within a lane from 0. is_simple says that no item has two
--         capped values, so that one lane never blocks another.
with placed as (
    select
        lineup.item_no,
        lineup.score,
        least(coalesce(caps.lowest_cap, $n), $n) as quota,
        min(lineup.place) over (partition by caps.profile) as head,
        count(*) over (partition by caps.profile) as size,
        row_number() over (partition by caps.profile order by lineup.place) - 1 as place,
        coalesce(max(array_length(caps.limits)) over (), 1) = 1 as is_simple
    from lineup
    left join caps on lineup.item_no = caps.item_no
    where lineup.is_allowed
)

select *, dense_rank() over (order by head) as lane
from placed;
