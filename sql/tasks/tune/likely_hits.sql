-- Estimates where a blend ranks its hits, from the pool alone.
-- Input:  pool, factors (of the trend); $n; each part's weight, as $item_weight, and how far its
--         novelty is from that of its candidates, as $item_shift
-- Output: lists (user_no, rank, item_no), with the hits alone
-- Ties:   go to the smaller id.
with blended as (
    select
        pool.user_no,
        case when pool.is_hit then pool.item_no else 0 end as hit,
        factors.factor * (1 - 1e-14 * pool.item_no) * (
            $item_weight * pool.item_share
            * case when $item_shift = 0 then 1 else exp(-$item_shift * pool.item_fame) end
            + $user_weight * pool.user_share
            * case when $user_shift = 0 then 1 else exp(-$user_shift * pool.user_fame) end
            + $again_weight * pool.again_share
            * case when $again_shift = 0 then 1 else exp(-$again_shift * pool.again_fame) end
            + $content_weight * pool.content_share
            * case when $content_shift = 0 then 1 else exp(-$content_shift * pool.content_fame) end
            + $trending_weight * pool.trending_share
        ) as score
    from pool
    inner join factors on pool.item_no = factors.item_no
),

best as (
    select user_no, max_by(hit, score, $n) as hits
    from blended
    where score > 0
    group by user_no
),

ranked as (
    select user_no, generate_subscripts(hits, 1) as rank, unnest(hits) as item_no from best
)

select * from ranked
where item_no > 0;
