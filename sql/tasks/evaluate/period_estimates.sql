-- The mean over the periods of a backtest, with the half-width of its 95% interval. One user's
-- results in several periods are not independent, so their effects on the mean are added up first:
-- this is the standard error clustered by user.
-- Input:  observed (whose folds are the periods)
-- Output: estimates (run, metric, mean, margin)
with periods as (
    select
        run,
        metric,
        fold,
        count(*) as users,
        cast(sum(value) as double) / count(*) as mean
    from observed
    group by run, metric, fold
),

means as (
    select
        run,
        metric,
        count(*) as periods,
        cast(sum(cast(mean as decimal(18, 15))) as double) / count(*) as mean
    from periods
    group by run, metric
),

effects as (
    select
        observed.run,
        observed.metric,
        cast(sum(cast(
            (cast(observed.value as double) - periods.mean) / periods.users as decimal(28, 22)
        )) as double) as effect
    from observed
    inner join periods
        on
            observed.run = periods.run
            and observed.metric = periods.metric
            and observed.fold = periods.fold
    group by observed.run, observed.metric, observed.user_id
),

spreads as (
    select
        run,
        metric,
        count(*) / nullif(count(*) - 1, 0) as correction,
        cast(sum(cast(effect * effect as decimal(32, 26))) as double) as squares
    from effects
    group by run, metric
)

select
    means.run,
    means.metric,
    100 * means.mean as mean,
    196 * sqrt(spreads.correction * spreads.squares) / means.periods as margin
from means
inner join spreads on means.run = spreads.run and means.metric = spreads.metric;
