-- One part's best candidates, from which any blend of the parts can be estimated.
-- Input:  best (scores times factors), factors (of the trend), totals (of all scores), popularity;
--         $part
-- Output: candidates (part, user_no, item_no, share, fame). Fame is ln(users of the item), less
--         its mean over the user's candidates. Novelty P scales a share by about exp(-P * fame).
with shared_out as materialized (
    select
        best.user_no,
        best.item_no,
        best.score / factors.factor / totals.total as share,
        ln(coalesce(popularity.users, 1)) as fame
    from best
    inner join totals on best.user_no = totals.user_no
    inner join factors on best.item_no = factors.item_no
    left join popularity on best.item_no = popularity.item_no
    where best.score > 0
),

means as (
    -- Shares add up to 1 at most, and no fame reaches 32.
    select user_no, sum(on_grid(share * fame, 64)) / nullif(sum(on_grid(share, 2)), 0) as fame
    from shared_out
    group by user_no
)

select
    cast($part as utinyint) as part,
    shared_out.user_no,
    shared_out.item_no,
    shared_out.share,
    coalesce(shared_out.fame - means.fame, 0) as fame
from shared_out
inner join means on shared_out.user_no = means.user_no;
