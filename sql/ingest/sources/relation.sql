-- Rows that DuckDB has already: a DataFrame, or the result of a query.
-- Input:  relation
-- Output: source_rows (its columns, cfsql_file, cfsql_line, cfsql_problem)
create or replace temp view source_rows as
select
    *,
    0 as cfsql_file,
    cast(null as bigint) as cfsql_line,
    false as cfsql_problem
from relation;
