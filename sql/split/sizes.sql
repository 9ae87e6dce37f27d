-- The size of each side of the split.
-- Input:  pairs, cf.test
-- Output: one row
select
    (select count(*) from pairs) as train,
    (select count(*) from cf.test) as test;
