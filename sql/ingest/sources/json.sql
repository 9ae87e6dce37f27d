-- JSON objects, with each value as the text that it was written with. JSON Lines are read as plain
-- lines, so that a broken one costs only itself.
-- Input:  the files $paths; $is_array (whether each file is one array), $pointers, $max_line
-- Output: objects (content, file_no); source_rows (record, cfsql_file, cfsql_line, cfsql_problem)

-- JSON with 1.10 as "1.10". As a number it would lose its last digit, and equal the id 1.1.
create or replace temp macro with_exact_numbers(content) as case
    when regexp_matches(content, '[:,\[]\s*-?\d+\.(\d+0|\d{15,})\s*[,}\]]')
        then replace(replace(regexp_replace(
            content,
            '("(?:[^"\\]|\\.)*"|[\d.]+[eE][-+]?\d+)|(-?\d+\.(?:\d+0|\d{15,}))\b',
            concat('\1', chr(1), '\2', chr(1)), 'g'
        ), repeat(chr(1), 2), ''), chr(1), '"')
    else content
end;

create or replace temp view objects as
select
    cast(json as varchar) as content,
    cast(file_index as integer) as file_no
from read_json_objects($paths, format = 'array', hive_partitioning = false)
where $is_array
union all
select
    content,
    file_no
from lines_of($paths, $max_line)
where not $is_array and content is not null;

create or replace temp view source_rows as
select
    try(json_extract_string(with_exact_numbers(content), $pointers)) as record,
    file_no as cfsql_file,
    cast(null as bigint) as cfsql_line,
    case
        when content like '{%' then record is null
        when tidy(content) is null then false
        else record is null or tidy(content) not like '{%'
    end as cfsql_problem
from objects;
