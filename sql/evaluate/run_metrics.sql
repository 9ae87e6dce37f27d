-- The metrics that pool all the lists of one run and fold. A zero divisor gives null.
-- Input:  cf.user_metrics, cf.lists, cf.sets, cf.served; $run, $fold, and the run's labels
--         $model, $shown_k, $n, $versus (the run to compare it with)
-- Output: one row of cf.run_metrics
insert into cf.run_metrics
with totals as (
    select
        sum(hits) as hits,
        sum(listed) as listed,
        sum(relevant) as relevant
    from cf.user_metrics
    where run = $run and fold = $fold
),

recommended as (
    select
        count(distinct lists.item_no) as items,
        cast(sum(cast(ln(1 + sets.degree) as decimal(18, 15))) as double) as log_degrees
    from cf.lists as lists
    inner join cf.sets as sets on lists.item_no = sets.node
),

history as (
    select unnest(sets.members) as item_no
    from cf.sets as sets
    semi join cf.served as served on sets.node = served.node
),

trained as (
    select count(distinct item_no) as items from history
)

select
    $run as run,
    $fold as fold,
    $model as model,
    $shown_k as k,
    $n as n,
    $versus as versus,
    100 * totals.hits / nullif(totals.relevant, 0) as recall,
    100 * totals.hits / nullif(totals.listed, 0) as precision,
    100 * recommended.items / nullif(trained.items, 0) as coverage,
    recommended.log_degrees / nullif(totals.listed, 0) as popularity
from totals
cross join recommended
cross join trained;
