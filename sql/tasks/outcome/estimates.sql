-- Each arm's conversion and value for each user, and the model's lead, with 95% intervals.
-- Input:  $arms (the rows of live/arms.sql), $control_share, $lift (in percent)
-- Output: estimates (a row for each arm; a column that ends in _ci is half an interval's width)
with arms as (
    select unnest($arms, recursive := true)
),

-- A variance here is that of the arm's mean.
means as (
    select
        arm,
        users,
        converted,
        sum(users) over () as everyone,
        converted / users as rate,
        rate * (1 - rate) / users as rate_variance,
        total_value / users as value,
        greatest(total_squares - users * value * value, 0) / nullif(users - 1, 0) / users
            as value_variance
    from arms
),

-- How many users would show the lift four times in five, and how far the arms' sizes are from what
-- the share leads one to expect, in standard deviations.
checks as (
    select
        rate as base,
        least(base * (1 + $lift / 100), 1) as lifted,
        base * (1 - base) / $control_share + lifted * (1 - lifted) / (1 - $control_share) as spread,
        ceil(power(1.959964 + 0.841621, 2) * spread / nullif(power(lifted - base, 2), 0))
            as users_needed,
        (users - everyone * $control_share) / sqrt(everyone * $control_share * (1 - $control_share))
            as imbalance
    from means
    where arm = 'control'
)

select
    own.arm,
    own.users,
    100 * own.rate as conversion,
    100 * (own.rate - control.rate) as conversion_diff,
    100 * 1.959964 * sqrt(own.rate_variance + control.rate_variance) as conversion_diff_ci,
    100 * 1.959964 * sqrt(own.rate_variance) as conversion_ci,
    own.converted,
    own.value,
    own.value - control.value as value_diff,
    1.959964 * sqrt(own.value_variance + control.value_variance) as value_diff_ci,
    1.959964 * sqrt(own.value_variance) as value_ci,
    cast(checks.users_needed as bigint) as users_needed,
    checks.imbalance
from means as own
cross join checks
left join means as control on own.arm = 'model' and control.arm = 'control'
order by own.arm;
