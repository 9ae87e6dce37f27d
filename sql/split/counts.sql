-- Tells whether there is enough to split.
-- Input:  pairs
-- Output: one row
select
    count(*) as pairs,
    count(rated_at) as timed_pairs
from pairs;
