-- The mean, plus the two biases, plus the weighted mean of the neighbours' residuals, kept within
-- the scale. $doubt in the divisor pulls that mean towards 0 where the neighbours are weak.
-- Input:  baselines, evidence (two rows a pair at most); $mean, $lowest, $highest, $doubt
-- Output: baselines, with neighbours, divisor, unclipped and prediction
with pooled as (
    select
        pair_no,
        sum(neighbours) as neighbours,
        sum(weight) as weight,
        sum(pull) as pull
    from evidence
    group by pair_no
)

select
    baselines.*,
    cast(coalesce(pooled.neighbours, 0) as integer) as neighbours,
    pooled.weight + $doubt as divisor,
    $mean + baselines.user_bias + baselines.item_bias + coalesce(pooled.pull / divisor, 0)
        as unclipped,
    greatest($lowest, least($highest, unclipped)) as prediction
from baselines
left join pooled on baselines.pair_no = pooled.pair_no;
