-- How far a candidate's price is from the geometric mean of the user's items, above or below
-- it, as the logarithm of their ratio.
-- Input:  candidates, pairs (of the users being served), prices
-- Output: feature (user_no, item_no, value)
with usual as (
    select pairs.user_no, exact_sum(prices.level) / count(*) as level
    from pairs
    inner join prices on pairs.item_no = prices.item_no
    group by pairs.user_no
)

select
    candidates.user_no,
    candidates.item_no,
    abs(prices.level - usual.level) as value
from candidates
inner join prices on candidates.item_no = prices.item_no
inner join usual on candidates.user_no = usual.user_no;
