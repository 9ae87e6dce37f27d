-- Rows that Python has split and saved as CSV, each with its line and what is wrong with it.
-- Input:  the files $paths; $columns, $max_line; the columns $wanted
-- Output: records (texts, record: the same values with their types, file_no, line, problem)
create or replace temp view records as
select
    row(*columns(lambda name: list_contains($wanted, name))) as texts,
    texts as record,
    cast(file_index as integer) as file_no,
    line,
    problem
from read_csv(
    $paths,
    auto_detect = false,
    header = false,
    delim = ',',
    quote = '"',
    escape = '"',
    new_line = '\n',
    columns = $columns,
    hive_partitioning = false,
    max_line_size = 3 * $max_line,
    buffer_size = 3 * $max_line,
    parallel = false
);
