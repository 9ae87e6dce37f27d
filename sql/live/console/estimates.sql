-- Each arm's conversion and value for each user, and the model's lead, with 95% intervals.
-- Input:  arms (from arms.sql); $control_share, $lift (in percent), $worth (a trial is judged by
--         value if it names a column, and by conversion if it is '')
-- Output: estimates (a row for each arm; a column that ends in _ci is half an interval's width)
with means as (
    select
        arms.*,
        cast(sum(users) over () as double precision) as everyone,
        cast(converted as double precision) / users as rate,
        total_value / users as value
    from arms
),

-- These variances are of one user's figure. Rounding can leave a true 0 just below it.
spreads as (
    select
        means.*,
        rate * (1 - rate) as rate_variance,
        abs(total_squares - users * value * value) / nullif(users - 1, 0) as value_variance,
        case when rate * (1 + $lift / 100) < 1 then rate * (1 + $lift / 100) else 1 end as lifted
    from means
),

-- How many users would show the lift four times in five, and how far the arms' sizes are from what
-- the share leads one to expect, in standard deviations.
checks as (
    select
        power(1.959964 + 0.841621, 2) * case
            when $worth = ''
                then
                    (rate_variance / $control_share + lifted * (1 - lifted) / (1 - $control_share))
                    / nullif(power(lifted - rate, 2), 0)
            else
                value_variance / ($control_share * (1 - $control_share))
                / nullif(power(value * $lift / 100, 2), 0)
        end as users_needed,
        (users - everyone * $control_share) / sqrt(everyone * $control_share * (1 - $control_share))
            as imbalance
    from spreads
    where arm = 'control'
)

select
    own.arm,
    own.users,
    100 * own.rate as conversion,
    100 * (own.rate - control.rate) as conversion_diff,
    100 * 1.959964 * sqrt(own.rate_variance / own.users + control.rate_variance / control.users)
        as conversion_diff_ci,
    100 * 1.959964 * sqrt(own.rate_variance / own.users) as conversion_ci,
    own.converted,
    own.value,
    own.value - control.value as value_diff,
    1.959964 * sqrt(own.value_variance / own.users + control.value_variance / control.users)
        as value_diff_ci,
    1.959964 * sqrt(own.value_variance / own.users) as value_ci,
    cast(ceil(checks.users_needed) as bigint) as users_needed,
    100 * case
        when $worth = '' then own.rate / nullif(control.rate, 0) - 1
        else own.value / nullif(control.value, 0) - 1
    end as lead_percent,
    checks.imbalance,
    own.valued,
    own.unpriced,
    own.has_sales
from spreads as own
left join checks on true
left join spreads as control on own.arm = 'model' and control.arm = 'control'
order by own.arm;
