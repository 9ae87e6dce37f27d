-- Means over users, with the half-width of their 95% interval: 1.96 standard errors.
-- A paired difference is the same estimate over each user's gain on the run `versus`.
-- With folds, the mean is over folds, and the interval is over each user's mean across them.
-- Input:  user_metrics, run_metrics
-- Output: estimates (run, metric, mean, margin); a difference's metric ends in _diff
with named as (
    select
        run,
        fold,
        user_id,
        unnest([
            { 'metric': 'user_recall', 'value': user_recall },
            { 'metric': 'ndcg', 'value': ndcg },
            { 'metric': 'map', 'value': average_precision },
            { 'metric': 'mrr', 'value': reciprocal_rank },
            { 'metric': 'hit_rate', 'value': cast(least(hits, 1) as double) }
        ]) as entry
    from user_metrics
),

measured as (
    select
        run,
        fold,
        user_id,
        entry.metric,
        cast(entry.value as decimal(17, 15)) as value
    from named
),

observed as (
    select * from measured
    union all
    select
        mine.run,
        mine.fold,
        mine.user_id,
        concat(mine.metric, '_diff') as metric,
        mine.value - theirs.value as value
    from measured as mine
    inner join run_metrics as runs on mine.run = runs.run and mine.fold = runs.fold
    inner join measured as theirs
        on
            runs.versus = theirs.run
            and mine.fold = theirs.fold
            and mine.user_id = theirs.user_id
            and mine.metric = theirs.metric
),

by_fold as (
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
