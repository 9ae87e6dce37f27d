-- The same as lists.sql, without its sort: `tune` runs this for every weight that it tries.
-- Input:  scores; $n
-- Output: lists (user_no, rank, item_no)
-- Ties:   go to the smaller id.
with best as (
    select user_no, max_by(item_no, ordering(score, item_no), $n) as items
    from scores
    group by user_no
)

select user_no, generate_subscripts(items, 1) as rank, unnest(items) as item_no from best;
