-- How many items each user has, as a logarithm.
-- Input:  pairs (of the users being served)
-- Output: feature (user_no, value)
select user_no, ln(1 + count(*)) as value from pairs
group by user_no;
