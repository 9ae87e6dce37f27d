-- The ranker's scores: a softmax over each user's candidates, so they are positive and add up to 1.
-- Input:  margins
-- Output: scores (user_no, item_no, score)
with known as materialized (
    select * from margins
),

bests as materialized (
    select user_no, max(margin) as best from known
    group by user_no
),

divisors as (
    select known.user_no, bests.best, sum(odds_of(known.margin, bests.best)) as divisor
    from known
    inner join bests on known.user_no = bests.user_no
    group by known.user_no, bests.best
)

select
    known.user_no,
    known.item_no,
    exp(greatest(known.margin - divisors.best, -200)) / divisors.divisor as score
from known
inner join divisors on known.user_no = divisors.user_no;
