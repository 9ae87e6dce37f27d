-- The rows that can be used, as events.
-- Input:  the table $rows, with the columns of parsed.sql and position; $kept
-- Output: cf.good_rows (those of $kept), in the order of the input
create or replace table cf.good_rows as
select columns(lambda name: list_contains($kept, name))
from query_table($rows)
where fault is null;
