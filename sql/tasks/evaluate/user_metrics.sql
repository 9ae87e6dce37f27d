-- Compares the first $n of each evaluated user's list with their test items.
-- An empty list scores 0.
-- Input:  lists, test, served, items, seen (the pairs of the served users); $run, $fold, $n
-- Output: user_metrics. Sums are decimal, so the order of addition cannot matter.
with relevant as (
    select
        served.number as user_no,
        items.number as item_no
    from test
    inner join served on test.user_id = served.id
    left join items on test.item_id = items.id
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
    from lists
    semi join relevant on lists.user_no = relevant.user_no and lists.item_no = relevant.item_no
    where lists.rank <= $n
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

known as (
    select distinct user_no from seen
),

listed as (
    select
        user_no,
        count(*) as size
    from lists
    where rank <= $n
    group by user_no
)

select
    cast($run as integer) as run,
    cast($fold as integer) as fold,
    served.id as user_id,
    served.number as user_no,
    known.user_no is not null as has_history,
    coalesce(found.hits, 0) as hits,
    coalesce(listed.size, 0) as listed,
    wanted.size as relevant,
    coalesce(found.hits / wanted.size, 0) as user_recall,
    coalesce(found.dcg / ideals.dcg, 0) as ndcg,
    coalesce(found.precisions / ideals.hits, 0) as average_precision,
    coalesce(1 / found.first_rank, 0) as reciprocal_rank
from served
inner join wanted on served.number = wanted.user_no
inner join ideals on least(wanted.size, $n) = ideals.hits
left join known on served.number = known.user_no
left join found on served.number = found.user_no
left join listed on served.number = listed.user_no;
