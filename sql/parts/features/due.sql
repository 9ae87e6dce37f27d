-- For an item that a user has had on several steps: the time since they last had it, over their
-- usual interval, as ln(2 + that ratio). Time runs to the user's own latest event.
-- Input:  log (of the users being served)
-- Output: feature (user_no, item_no, value)
with spans as (
    select
        user_no,
        item_no,
        count(distinct steps_back) - 1 as repeats,
        min(epoch_us(rated_at)) as earliest,
        max(epoch_us(rated_at)) as latest,
        max(max(epoch_us(rated_at))) over (partition by user_no) as present
    from log
    where rated_at is not null
    group by user_no, item_no
)

select user_no, item_no, ln(2 + (present - latest) / (latest - earliest) * repeats) as value
from spans
where latest > earliest;
