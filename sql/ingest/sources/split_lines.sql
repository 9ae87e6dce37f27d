-- Lines with any number of cells, which no table could hold.
-- Input:  the file $paths; $separator (a pattern), $mark (one separator), $is_spaced (whether a run
--         of them counts as one), $quotes, $remark (the pattern of lines to skip), $max_line
-- Output: cf.split_lines (line, number, cells, is_broken), without empty lines; and the first ones
create or replace table cf.split_lines as
with lines as (
    select
        row_number() over () as line,
        content
    from lines_of($paths, $max_line)
),

split as (
    select
        line,
        $quotes and contains(content, '"') as has_quotes,
        case
            when has_quotes
                then regexp_extract_all(
                    content || $mark, ' *("(?:[^"]|"")*" *|.*?)(?:' || $separator || ')', 1
                )
            else regexp_split_to_array(content, $separator)
        end as pieces
    from lines
    where content is not null and regexp_matches(content, '^\s*(' || $remark || ')') is not true
),

unquoted as (
    select
        line,
        list_transform(pieces, lambda piece: trim(case
            when has_quotes and trim(piece) like '"%"' then replace(trim(piece)[2:-2], '""', '"')
            else piece
        end)) as cells,
        has_quotes
        and list_bool_or([regexp_matches(piece, '^"[^"]*$') for piece in pieces]) as is_broken
    from split
)

select
    line,
    row_number() over () as number,
    case when $is_spaced then list_filter(cells, lambda cell: cell <> '') else cells end as cells,
    is_broken
from unquoted
where list_max(cells) <> '';

select cells from cf.split_lines
order by line
limit 200;
