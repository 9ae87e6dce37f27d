-- Goes down a pool, and takes an item unless one of its values has reached its cap.
-- Input:  pool (turn, item_no, in that order), caps; $placement_no, $n
-- Output: the turns that are taken, N at most beside the pins
with recursive walk (turn, taken, tally) as (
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
        where later.turn > walk.turn and (
            select true from caps
            where
                placement_no = $placement_no and item_no = later.item_no
                and length(walk.tally) - length(replace(walk.tally, '<' || cap_no || '>', ''))
                >= cap * length('<' || cap_no || '>')
            limit 1  -- noqa: AM09
        ) is null
        limit 1  -- noqa: AM09
    )
)

select turn from walk;
