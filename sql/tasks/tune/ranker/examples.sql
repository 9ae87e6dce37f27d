-- What the ranker learns from: the candidates of the validation users who have a hit among them.
-- A hit weighs 1 / sqrt(the user's test items), so that busy users count more, but not in full.
-- Input:  described (ranking/ranker/described.sql), hits, halves; $period
-- Output: examples (user_no, item_no, terms, half, weight, total). The weight is 0 unless the
--         candidate is a hit, and total is the user's sum of weights. Each period numbers its own
--         users.
with sizes as (
    select user_no, count(*) as test_items from hits
    group by user_no
),

found as materialized (
    select
        described.user_no,
        described.item_no,
        on_grid(1 / sqrt(sizes.test_items), 65536) as weight
    from described
    semi join hits on described.user_no = hits.user_no and described.item_no = hits.item_no
    inner join sizes on described.user_no = sizes.user_no
),

totals as (
    select user_no, sum(weight) as total from found
    group by user_no
)

select
    cast($period as bigint) * 4294967296 + described.user_no as user_no,
    described.item_no,
    described.terms,
    halves.half,
    coalesce(found.weight, 0) as weight,
    totals.total
from described
inner join totals on described.user_no = totals.user_no
inner join halves on described.user_no = halves.user_no
left join found on described.user_no = found.user_no and described.item_no = found.item_no;
