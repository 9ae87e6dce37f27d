-- The rows of shortlist.sql, for DuckDB's batches. It stores the scores once and sorts few of
-- them: it finds each user's $n-th best, and ranks only the items that tie with that one.
-- Input:  scores, factors; $n
-- Output: shortlist (user_no, item_no, share)
with lifted as materialized (
    select
        scores.user_no,
        scores.item_no,
        scores.score,
        factors.factor,
        scores.score * factors.factor as lifted_score
    from scores
    inner join factors on late(scores.item_no) = factors.item_no
),

bounds as materialized (
    select
        user_no,
        list_min(max(lifted_score, $n)) as lowest,
        2 * count(*) * max(score) as grid
    from lifted
    group by user_no
),

totals as (
    select lifted.user_no, sum(on_grid(lifted.score, bounds.grid)) as total
    from lifted
    inner join bounds on lifted.user_no = bounds.user_no
    group by lifted.user_no
),

-- The offset keeps the comparison out of the join, which can then use an array.
compared as (
    select lifted.*, significant(bounds.lowest) as lowest
    from lifted
    inner join bounds on lifted.user_no = bounds.user_no
    offset 0 -- noqa: AM09
),

best as materialized (
    select
        user_no,
        item_no,
        lifted_score / factor as score,
        significant(lifted_score) = lowest as is_tied
    from compared
    where significant(lifted_score) >= lowest and lifted_score > 0
),

surpluses as (
    select user_no, count(*) - $n as surplus from best
    group by user_no
),

dropped as (
    select best.user_no, best.item_no
    from best
    inner join surpluses on best.user_no = surpluses.user_no
    where best.is_tied and surpluses.surplus > 0
    qualify
        row_number() over (partition by best.user_no order by best.item_no desc)
        <= surpluses.surplus
)

select best.user_no, best.item_no, best.score / totals.total as share
from best
anti join dropped on best.user_no = dropped.user_no and best.item_no = dropped.item_no
inner join totals on best.user_no = totals.user_no;
