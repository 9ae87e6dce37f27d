-- The rows that a database has sent, saved as CSV without a header.
-- Input:  ; the file $path, $columns, $max_line
-- Output: spooled_rows (those columns)
create or replace temp view spooled_rows as
select * from read_csv(
    $path,
    auto_detect = false,
    header = false,
    delim = ',',
    quote = '"',
    escape = '"',
    new_line = '\n',
    columns = $columns,
    hive_partitioning = false,
    max_line_size = $max_line,
    buffer_size = 2 * $max_line,
    parallel = false
);
