-- Delimited text, decoded and without its header. Nothing is sniffed, and any flaw is an error.
-- Input:  the files $paths; $delimiter, $quote, $columns, $max_line; the columns $wanted
-- Output: records (texts, record: the same values with their types, file_no, line, problem)
create or replace temp view records as
select
    row(*columns(lambda name: list_contains($wanted, name))) as texts,
    texts as record,
    cast(file_index as integer) as file_no,
    cast(null as bigint) as line,
    cast(null as varchar) as problem
from read_csv(
    $paths,
    auto_detect = false,
    header = false,
    delim = $delimiter,
    quote = $quote,
    escape = $quote,
    new_line = '\n',
    columns = $columns,
    hive_partitioning = false,
    max_line_size = $max_line,
    buffer_size = 2 * $max_line
);
