-- Parquet files of one schema.
-- Input:  the files $paths, which are $files without their escapes; the columns $wanted
-- Output: records (texts, record: the same values with their types, file_no, line, problem)
create or replace temp view records as
select
    row(unpack(as_text(columns(lambda name: list_contains($wanted, name))))) as texts,
    row(*columns(lambda name: list_contains($wanted, name))) as record,
    list_position($files, cfsql_file) - 1 as file_no,
    cast(null as bigint) as line,
    cast(null as varchar) as problem
from read_parquet($paths, hive_partitioning = false, filename = 'cfsql_file');
