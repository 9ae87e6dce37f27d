-- The mean rating, and the range that predictions are kept in.
-- Input:  ratings
-- Output: one row (mean, lowest, highest)
select
    exact_sum(rating) / count(*) as mean,
    min(rating) as lowest,
    max(rating) as highest
from ratings;
