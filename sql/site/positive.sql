-- Whether a column of the catalogue can serve as a condition, as a stock or a flag can.
-- Input:  catalogue; the column $cell
-- Output: one row: is_used (it holds numbers or truths, and some are above 0), is_truth, has_gaps
select
    coalesce(bool_or(typeof($cell) <> 'VARCHAR' and try_cast($cell as double) > 0), false)
        as is_used,
    bool_or(typeof($cell) = 'BOOLEAN') as is_truth,
    count($cell) < count(*) as has_gaps
from catalogue;
