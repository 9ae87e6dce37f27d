-- The rows that lists.sql or matrix.sql has made.
-- Input:  the table $table
-- Output: source_rows (user, item, rating, cfsql_file, cfsql_line, cfsql_problem)
create or replace temp view source_rows as
select
    user_text,
    item_text,
    rating_text,
    0 as cfsql_file,
    line as cfsql_line,
    is_broken as cfsql_problem
from query_table($table);
