-- One row a run, with every metric. With folds, each metric is the mean over the folds.
-- Input:  run_metrics, user_metrics, estimates
-- Output: evaluations
-- Order:  by run
with pooled as (
    select
        run,
        model,
        k,
        n,
        segment_by,
        segment,
        versus,
        cast(sum(cast(recall as decimal(24, 13))) as double) / count(recall) as recall,
        cast(sum(cast(precision as decimal(24, 13))) as double) / count(precision) as precision,
        cast(sum(cast(coverage as decimal(24, 13))) as double) / count(coverage) as coverage,
        cast(sum(cast(popularity as decimal(24, 13))) as double) / count(popularity) as popularity,
        cast(sum(cast(catalogue_coverage as decimal(24, 13))) as double) / count(*)
            as catalogue_coverage,
        cast(sum(cast(gini as decimal(24, 13))) as double) / count(gini) as gini,
        cast(sum(cast(long_tail as decimal(24, 13))) as double) / count(long_tail) as long_tail,
        cast(sum(cast(likeness as decimal(24, 13))) as double) / count(likeness) as likeness
    from run_metrics
    group by run, model, k, n, segment_by, segment, versus
),

people as (
    select
        run,
        count(distinct user_id) as users,
        count(distinct case when not has_history then user_id end) as no_history,
        count(distinct case when listed = 0 then user_id end) as empty_lists
    from user_metrics
    group by run
),

per_user as (
    select
        run,
        max(case when metric = 'user_recall' then mean end) as user_recall,
        max(case when metric = 'ndcg' then mean end) as ndcg,
        max(case when metric = 'map' then mean end) as map,
        max(case when metric = 'mrr' then mean end) as mrr,
        max(case when metric = 'hit_rate' then mean end) as hit_rate,
        max(case when metric = 'user_recall' then margin end) as user_recall_ci,
        max(case when metric = 'ndcg' then margin end) as ndcg_ci,
        max(case when metric = 'map' then margin end) as map_ci,
        max(case when metric = 'mrr' then margin end) as mrr_ci,
        max(case when metric = 'hit_rate' then margin end) as hit_rate_ci,
        max(case when metric = 'user_recall_diff' then mean end) as user_recall_diff,
        max(case when metric = 'user_recall_diff' then margin end) as user_recall_diff_ci,
        max(case when metric = 'ndcg_diff' then mean end) as ndcg_diff,
        max(case when metric = 'ndcg_diff' then margin end) as ndcg_diff_ci,
        max(case when metric = 'map_diff' then mean end) as map_diff,
        max(case when metric = 'map_diff' then margin end) as map_diff_ci,
        max(case when metric = 'mrr_diff' then mean end) as mrr_diff,
        max(case when metric = 'mrr_diff' then margin end) as mrr_diff_ci,
        max(case when metric = 'hit_rate_diff' then mean end) as hit_rate_diff,
        max(case when metric = 'hit_rate_diff' then margin end) as hit_rate_diff_ci
    from estimates
    group by run
)

select
    pooled.run,
    pooled.model,
    pooled.k,
    pooled.n,
    people.users,
    pooled.recall,
    pooled.precision,
    pooled.coverage,
    pooled.popularity,
    per_user.* exclude (run),
    other.model as versus,
    other.k as versus_k,
    people.no_history,
    people.empty_lists,
    pooled.catalogue_coverage,
    pooled.gini,
    pooled.long_tail,
    pooled.segment_by,
    pooled.segment,
    pooled.likeness
from pooled
inner join people on pooled.run = people.run
inner join per_user on pooled.run = per_user.run
left join pooled as other on pooled.versus = other.run
order by pooled.run;
