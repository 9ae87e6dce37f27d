-- The rows about all test pairs, without those about a segment.
-- Input:  evaluations
-- Output: evaluations, in the same order
select * from evaluations
where segment_by is null;
