-- A factor that would multiply each item's scores, as a feature.
-- Input:  factors
-- Output: feature (item_no, value)
select item_no, ln(factor) as value from factors
order by item_no;
