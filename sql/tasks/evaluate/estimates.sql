-- Means over users, with the half-width of their 95% interval: 1.96 standard errors.
-- With folds, the mean is over folds, and the interval is over each user's mean across them.
-- Input:  observed
-- Output: estimates (run, metric, mean, margin)
with by_fold as (
    select
        run,
        metric,
        cast(cast(sum(value) as double) / count(*) as decimal(18, 15)) as value
    from observed
    group by run, metric, fold
),

by_user as (
    select
        run,
        metric,
        cast(sum(value) as double) / count(*) as value
    from observed
    group by run, metric, user_id
),

means as (
    select
        run,
        metric,
        cast(sum(value) as double) / count(*) as mean
    from by_fold
    group by run, metric
),

moments as (
    select
        run,
        metric,
        count(*) as users,
        cast(sum(cast(value as decimal(18, 15))) as double) as total,
        cast(sum(cast(value * value as decimal(18, 15))) as double) as squares
    from by_user
    group by run, metric
)

select
    means.run,
    means.metric,
    100 * means.mean as mean,
    case
        when moments.users > 1
            then 196 * sqrt(
                greatest(moments.squares - power(moments.total, 2) / moments.users, 0)
                / (moments.users - 1) / moments.users
            )
    end as margin
from means
inner join moments on means.run = moments.run and means.metric = moments.metric;
