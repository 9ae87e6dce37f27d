-- Parquet files of one schema.
-- Input:  the files $paths, which are $files with their escapes
-- Output: source_rows (their columns, cfsql_file, cfsql_line, cfsql_problem)
create or replace temp view source_rows as
select
    *,
    list_position($files, cfsql_path) - 1 as cfsql_file,
    cast(null as bigint) as cfsql_line,
    false as cfsql_problem
from read_parquet($paths, hive_partitioning = false, filename = 'cfsql_path');
