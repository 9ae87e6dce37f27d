-- Splits lines of delimited text. Java's CSV reader would mend or drop what does not fit.
-- Input:  lines (file, block, row, value); $delimiter, $quotes, $width, $header (its line, or '');
--         the regular expressions $cell (one cell and its delimiter) and $blank
-- Output: records (file, block, row, cells, misfit: the line unless it is $width cells,
--         is_broken: whether no reader could make more of it)
-- sqlfluff:dialect:sparksql
with unmarked as (
    select
        file,
        block,
        row,
        replace(value, '\uFEFF', '') as line
    from lines
),

divided as (
    select
        *,
        regexp_extract_all(line || $delimiter, $cell) as cells,
        $quotes and contains(line, '"') as is_quoted,
        transform(
            split(line, '\n'), part -> (length(part) - length(replace(part, $delimiter, '')))
        ) as marks
    from unmarked
    where line <> $header and not regexp_like(line, $blank)
)

select
    file,
    block,
    row,
    transform(cells, cell -> case
        when is_quoted and cell rlike '^ ?"'
            then replace(regexp_replace(cell, '^ ?"|"\\z', ''), '""', '"')
        else cell
    end) as cells,
    case
        when
            size(cells) <> $width
            or array_join(cells, $delimiter) <> line
            or (is_quoted and contains(line, '\\"'))
            -- An open quote and a later inch mark may have swallowed the rows between.
            or (contains(line, '\n') and size(
                filter(marks, used -> used >= ($width - 1) * length($delimiter))
            ) > 1)
            then line
    end as misfit,
    not is_quoted and not endswith(rtrim(line), $delimiter) as is_broken
from divided;
