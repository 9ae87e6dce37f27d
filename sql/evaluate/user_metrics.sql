-- Compares each evaluated user's list with their test items. An empty list scores 0.
-- Input:  cf.lists, cf.test, cf.served, cf.nodes; $run, $fold, $n
-- Output: rows of cf.user_metrics. Sums are decimal, so the order of addition cannot matter.
insert into cf.user_metrics
with relevant as (
    select
        served.node as user_no,
        nodes.node as item_no
    from cf.test as test
    inner join cf.served as served on test.user_id = served.id
    left join cf.nodes as nodes on test.item_id = nodes.id and nodes.side = 'item'
),

gains as (
    select
        rank,
        cast(ln(2) / ln(rank + 1) as decimal(18, 15)) as gain
    from (select unnest(generate_series(1, $n)) as rank) as ranks
),

ideals as (
    select
        rank as hits,
        cast(sum(gain) over (order by rank) as double) as dcg
    from gains
),

hits as (
    select
        lists.user_no,
        lists.rank,
        row_number() over (partition by lists.user_no order by lists.rank) as hits_so_far
    from cf.lists as lists
    semi join relevant on lists.user_no = relevant.user_no and lists.item_no = relevant.item_no
),

found as (
    select
        hits.user_no,
        count(*) as hits,
        min(hits.rank) as first_rank,
        cast(sum(gains.gain) as double) as dcg,
        cast(sum(cast(hits.hits_so_far / hits.rank as decimal(18, 15))) as double) as precisions
    from hits
    inner join gains on hits.rank = gains.rank
    group by hits.user_no
),

wanted as (
    select
        user_no,
        count(*) as size
    from relevant
    group by user_no
),

listed as (
    select
        user_no,
        count(*) as size
    from cf.lists
    group by user_no
)

select
    $run as run,
    $fold as fold,
    served.id as user_id,
    served.is_known as has_history,
    coalesce(found.hits, 0) as hits,
    coalesce(listed.size, 0) as listed,
    wanted.size as relevant,
    coalesce(found.hits / wanted.size, 0) as user_recall,
    coalesce(found.dcg / ideals.dcg, 0) as ndcg,
    coalesce(found.precisions / ideals.hits, 0) as average_precision,
    coalesce(1 / found.first_rank, 0) as reciprocal_rank
from cf.served as served
inner join wanted on served.node = wanted.user_no
inner join ideals on least(wanted.size, $n) = ideals.hits
left join found on served.node = found.user_no
left join listed on served.node = listed.user_no;
