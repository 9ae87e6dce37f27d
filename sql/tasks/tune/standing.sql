-- How one model stands against another, user by user.
-- Input:  mine, theirs (gains of the same users)
-- Output: one row: my metric, my lead as a share of their gains, and the standard error of that
with totals as (
    select
        100 * exact_sum(mine.gain) / nullif(sum(mine.divisor), 0) as value,
        exact_sum(mine.gain - theirs.gain) as lead,
        exact_sum(power(mine.gain - theirs.gain, 2)) as squares,
        greatest(exact_sum(theirs.gain), 1e-9) as base
    from mine
    inner join theirs on mine.user_id = theirs.user_id
)

select
    coalesce(value, 0) as value,
    coalesce(lead / base, 0) as lead,
    coalesce(sqrt(squares) / base, 0) as error
from totals;
