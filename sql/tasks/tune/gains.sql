-- What each validation user adds to the metric, in one period.
-- Input:  user_metrics; $metric
-- Output: gains (period, user_id, gain, divisor). The metric is 100 times the ratio of the sums.
select
    fold as period,
    user_id,
    case $metric
        when 'user_recall' then user_recall
        when 'ndcg' then ndcg
        when 'map' then average_precision
        when 'mrr' then reciprocal_rank
        when 'hit_rate' then least(hits, 1)
        else hits
    end as gain,
    case $metric when 'recall' then relevant when 'precision' then listed else 1 end as divisor
from user_metrics;
