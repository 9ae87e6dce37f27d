-- The pairs that the wanted sources will make, before any is counted.
-- Input:  cf.wanted
-- Output: one number
select sum(cost) as pairs from cf.wanted;
