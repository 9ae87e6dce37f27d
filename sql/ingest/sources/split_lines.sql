-- Lines with any number of cells, which no table could hold.
-- Input:  the file $paths; $marks (what separates the cells; a space stands for a run of spaces
--         and tabs), $quotes, $remark (the pattern of lines that are no data), $max_line
-- Output: cf.split_lines (line, number, cells, is_broken), without empty lines; and the first ones

create or replace temp macro unquoted(cell) as
case when cell like '"%"' then trim(replace(cell[2:-2], '""', '"')) else cell end;

-- Text with a NUL for each of the marks. Where a space is one, so is a tab.
create or replace temp macro with_nuls(content, marks) as list_reduce(
    case when list_contains(marks, ' ') then list_append(marks, chr(9)) else marks end,
    lambda parted, mark: replace(parted, mark, chr(0)),
    content
);

create or replace table cf.split_lines as
with lines as (
    select
        row_number() over () as line,
        content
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
    )
),

-- Every other piece between quotes is within them, and keeps its marks. A NUL parts the cells.
marked as (
    select
        line,
        case when $quotes then string_split(content, '"') else [content] end as pieces,
        array_to_string(list_transform(pieces, lambda piece, place: case
            when
                place % 2 = 0 and place < len(pieces)
                and regexp_matches(with_nuls(pieces[place - 1], $marks), '(^|\x00) *$')
                then piece
            else with_nuls(piece, $marks)
        end), '"') as parted
    from lines
    where
        content is not null
        and not coalesce(regexp_matches(content, '^\s*(' || $remark || ')'), false)
),

split as (
    select
        line,
        list_transform(string_split(parted, chr(0)), lambda cell: case
            when $quotes and contains(cell, '"') then unquoted(trim(cell))
            when list_contains($marks, ' ') then cell
            else trim(cell)
        end) as padded,
        len(pieces) % 2 = 0 and regexp_matches(parted, '(^|\x00) *"[^"\x00]*(\x00|$)') as is_broken
    from marked
)

select
    line,
    row_number() over () as number,
    case
        when list_contains($marks, ' ') then list_filter(padded, lambda cell: cell <> '')
        else padded
    end as cells,
    is_broken
from split
where list_max(padded) <> '';

select cells from cf.split_lines
order by line
limit 200;
