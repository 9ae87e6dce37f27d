-- How many users have each item, as a logarithm.
-- Input:  popularity
-- Output: feature (item_no, value)
select item_no, ln(1 + users) as value from popularity
order by item_no;
