-- For packed rows that have no weights. DuckDB would unnest even a list that is never read.
-- Output: a macro in place of that of macros.sql
create macro each_weight(weights) as 1;
