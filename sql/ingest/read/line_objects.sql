-- JSON Lines, decoded. Read as plain lines, so that a broken one costs only itself.
-- Input:  the files $paths; $lines_before (for each file, those of the files before it); $max_line
-- Output: objects (content, file_no, line)
create or replace temp view objects as
select
    content,
    cast(file_index as integer) as file_no,
    row_number() over () - list_extract($lines_before, cast(file_index as integer) + 1) as line
from read_csv(
    $paths,
    auto_detect = false,
    header = false,
    delim = '',
    quote = '',
    escape = '',
    new_line = '\n',
    columns = { 'content': 'varchar' },
    hive_partitioning = false,
    max_line_size = $max_line,
    buffer_size = 2 * $max_line
);
