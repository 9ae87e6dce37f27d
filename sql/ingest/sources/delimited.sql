-- Delimited text with regular quotes and one row a line. Nothing is sniffed. An empty cell is '',
-- and only a cell that its row lacks is null, so rows that are too short or too long stand out.
-- Input:  the files $paths; $delimiter, $quote, $max_line; $columns (they end with `last`, and
--         three more than the table has)
-- Output: source_rows (those columns, cfsql_file, cfsql_line, cfsql_problem)
create or replace temp view source_rows as
select
    *,
    cast(file_index as integer) as cfsql_file,
    cast(null as bigint) as cfsql_line,
    case
        when extra_1 is not null then trim(concat(extra_1, extra_2, extra_3)) <> ''
        when last is null then tidy(concat(#1, #2)) is not null -- noqa: PRS,LT01
        else false
    end as cfsql_problem
from read_csv(
    $paths,
    auto_detect = false,
    header = false,
    delim = $delimiter,
    quote = $quote,
    escape = $quote,
    new_line = '\n',
    columns = $columns,
    null_padding = true,
    strict_mode = false,
    nullstr = chr(10),
    hive_partitioning = false,
    max_line_size = $max_line,
    buffer_size = 2 * $max_line
);
