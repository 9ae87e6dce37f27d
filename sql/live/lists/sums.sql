-- The stored list and the votes, added up for each item. Half of a call's time is spent here.
-- Input:  $per_vote, and the parameters of stored.sql and ballots.sql
-- Output: sums (item_no, stored_rank, mix)
-- A term is a whole number of 1e-15, so that a sum is the same in any order. Eleven bits below it
-- take the stored rank through the sum, which is much quicker than a column of its own.
select
    item_no,
    nullif(cast(sum(term) as bigint) & 2047, 0) as stored_rank,
    cast(sum(term) as bigint) / 2048 / cast(1e15 as double precision) as mix
from (
    select item_no, cast(stored * 1e15 as bigint) * 2048 + rank as term from stored()
    union all
    select item_no, cast(vote * (1e15 * $per_vote) as bigint) * 2048 as term from ballots()
) as terms
group by item_no;
