-- The metrics that pool all the lists of one run and fold. A zero divisor gives null.
-- Input:  user_metrics, lists, items, stock, likenesses, seen (the pairs of the served users);
--         $run, $fold, and the labels $model, $k, $n, $segment_by, $segment, $versus (the run to
--         compare with)
-- Output: one row of run_metrics
with totals as (
    select
        sum(hits) as hits,
        sum(listed) as listed,
        sum(relevant) as relevant
    from user_metrics
),

shown as (
    select
        lists.item_no,
        cast(count(*) as integer) as times
    from lists
    semi join user_metrics on lists.user_no = user_metrics.user_no
    where lists.rank <= $n
    group by lists.item_no
),

ordered as (
    select
        shown.times,
        stock.size,
        stock.tier,
        row_number() over (order by shown.times desc) as place
    from shown
    inner join items on shown.item_no = items.number
    inner join stock on items.id = stock.item_id
),

recommended as (
    select
        count(*) as items,
        cast(sum(times) as double) as times,
        cast(sum(times * cast(ln(1 + size) as decimal(24, 15))) as double) as log_sizes,
        sum(case when tier > 2 then times else 0 end) as in_tail,
        sum(cast(times as bigint) * (2 * place - 1)) as spread
    from ordered
),

trained as (
    select count(distinct seen.item_no) as items
    from seen
    semi join user_metrics on seen.user_no = user_metrics.user_no
),

alike as (
    select exact_sum(likenesses.likeness) / nullif(count(*), 0) as likeness
    from likenesses
    semi join user_metrics on likenesses.user_no = user_metrics.user_no
),

stocked as (
    select count(*) as items from stock
)

select
    cast($run as integer) as run,
    cast($fold as integer) as fold,
    $model as model,
    cast($k as integer) as k,
    cast($n as integer) as n,
    cast($segment_by as varchar) as segment_by,
    $segment as segment,
    cast($versus as integer) as versus,
    100 * totals.hits / nullif(totals.relevant, 0) as recall,
    100 * totals.hits / nullif(totals.listed, 0) as precision,
    100 * recommended.items / nullif(trained.items, 0) as coverage,
    coalesce(recommended.log_sizes, 0) / nullif(totals.listed, 0) as popularity,
    100 * recommended.items / stocked.items as catalogue_coverage,
    100 - 100 * recommended.spread / (stocked.items * recommended.times) as gini,
    100 * recommended.in_tail / recommended.times as long_tail,
    100 * alike.likeness as likeness
from totals
cross join recommended
cross join trained
cross join alike
cross join stocked;
