-- Delimited text with regular quotes and one row a line. Nothing is sniffed. An empty cell is '',
-- and only a cell that its row lacks is null, so rows that are too short or too long stand out.
-- Input:  the files $paths; $delimiter, $quotes, $max_line; $is_bare (whether all rows are known to
--         fit); $columns (the table's end with `last`, and three more follow unless it is bare)
-- Output: source_rows (those columns, cfsql_file, cfsql_line, cfsql_problem)
create or replace temp view source_rows as
with split as (
    select *, cast(file_index as integer) as cfsql_file
    from
        read_csv(
            $paths,
            auto_detect = false,
            header = false,
            delim = $delimiter,
            quote = if($quotes, '"', ''),
            escape = if($quotes, '"', ''),
            new_line = '\n',
            columns = $columns,
            null_padding = not $is_bare,
            strict_mode = $is_bare,
            nullstr = chr(10),
            hive_partitioning = false,
            max_line_size = $max_line,
            buffer_size = 2 * $max_line
        )
    union all by name
    select '' as extra_1, '' as extra_2, '' as extra_3
    where false
)

select
    *,
    cast(null as bigint) as cfsql_line,
    case
        when $is_bare then false
        when extra_1 is not null then trim(concat(extra_1, extra_2, extra_3)) <> ''
        when last is null then tidy(concat(#1, #2)) is not null -- noqa: PRS,LT01
        else false
    end as cfsql_problem
from split;
