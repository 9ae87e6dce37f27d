-- How one model stands against another, user by user. A user's copies, periods and steps of a visit
-- are not independent, so they count as one in the standard error.
-- Input:  mine, theirs (gains of the same users)
-- Output: one row: my metric, my lead as a share of their gains, and the standard error of that
with people as (
    select
        exact_sum(mine.gain) as gain,
        sum(mine.divisor) as divisor,
        exact_sum(mine.gain - theirs.gain) as lead,
        exact_sum(theirs.gain) as base
    from mine
    inner join theirs on mine.period = theirs.period and mine.user_id = theirs.user_id
    group by person_of(mine.user_id)
),

totals as (
    select
        100 * exact_sum(gain) / nullif(sum(divisor), 0) as value,
        exact_sum(lead) as lead,
        exact_sum(lead * lead) as squares,
        greatest(exact_sum(base), 1e-9) as base
    from people
)

select
    coalesce(value, 0) as value,
    coalesce(lead / base, 0) as lead,
    coalesce(sqrt(squares) / base, 0) as error
from totals;
