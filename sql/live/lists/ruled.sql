-- A list under pins and caps. Pins go first, so that they count towards the caps, and then move.
-- The stored list and each of the 20 voters keep the caps by themselves, so N items that fit are
-- among the first 25 N.
-- Input:  queue, pins; $n, $skipped (the items of earlier pages), $has_caps, $pin_count, and the
--         parameters of allowed.sql
-- Output: the first N of the queue, in order, with is_pinned
-- noqa: disable=ST03
with recursive my_pins as materialized (
    select item_no, rank - $skipped as pin_rank from pins
    where placement_no = $placement_no
    order by rank
    limit 1000000
),

pins_first as not materialized (
    select
        item_no,
        cast(null as integer) as stored_rank,
        cast(null as double precision) as score,
        pin_rank
    from my_pins
    union all
    select *, null as pin_rank from queue
    where item_no not in (select item_no from my_pins)
),

pool as materialized (
    select *, row_number() over () as turn
    from (
        select * from allowed(pins_first)
        limit case when $has_caps then 25 else 1 end * $n + $pin_count  -- noqa: AM09
    ) as passed
),

-- The walk takes an item unless one of its values has reached its cap.
walk (turn, taken, tally) as (
    select cast(0 as bigint) as turn, 0 as taken, cast('' as text) as tally
    union all
    select
        coming.turn,
        walk.taken + case when coming.pin_rank is null then 1 else 0 end as taken,
        walk.tally || coalesce((
            select min(marks) from caps
            where placement_no = $placement_no and item_no = coming.item_no
        ), '') as tally
    from walk
    cross join pool as coming
    where walk.taken < $n and coming.turn = (
        select later.turn from pool as later
        where
            later.turn > walk.turn and (
                select true from caps
                where
                    placement_no = $placement_no and item_no = later.item_no
                    and length(walk.tally) - length(replace(walk.tally, '<' || cap_no || '>', ''))
                    >= cap * length('<' || cap_no || '>')
                limit 1  -- noqa: AM09
            ) is null
        limit 1  -- noqa: AM09
    )
),

chosen as materialized (
    select *, row_number() over (order by turn) as place from pool
    where (not $has_caps or turn in (select turn from walk)) and (pin_rank <= $n) is not false
)

-- The third pin, if it wants rank 7, has four of the other items before it.
select item_no, stored_rank, score, pin_rank is not null as is_pinned
from chosen
order by
    coalesce(pin_rank - place + 0.5 + (select count(pinned.pin_rank) from chosen as pinned), place),
    pin_rank
limit +$n;
