-- Each user's value of each metric, and their gain on the run `versus`, whose metric ends in _diff.
-- Input:  user_metrics, run_metrics
-- Output: observed (run, fold, user_id, metric, value)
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
)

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
        and mine.metric = theirs.metric;
