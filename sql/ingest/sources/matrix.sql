-- A row for each cell of a matrix that has a value. Where no cell is empty, 0 stands for none.
-- Input:  cf.split_lines; $above (the rows up to the header); $items (of each column, or null);
--         $has_ids (whether the first cell is the user), $prefix (of the ids of baskets, or null);
--         $no, $yes (the words for them), $unrated
-- Output: cf.reshaped (user_text, item_text, rating_text, line, is_broken)
create or replace table cf.reshaped as
with body as (
    select
        line,
        case
            when $has_ids then cells[1]
            else concat($prefix || '-', number - $above)
        end as user_text,
        split_lines.is_broken or len(cells) < len($items)
        or coalesce(list_max(cells[len($items) + 1:]) <> '', false) as is_broken,
        cells
    from cf.split_lines
    where number > $above and not regexp_full_match(user_text, '(?i)(grand.?)?total')
),

entries as not materialized (
    select
        line,
        user_text,
        is_broken,
        unnest(case when is_broken then [''] else cast($items as varchar[]) end) as item_text,
        unnest(case when is_broken then ['x'] else cells end) as cell
    from body
),

judged as not materialized (
    select
        *,
        list_contains($no, lower(cell))
        or coalesce(try_cast(replace(cell, ',', '.') as double) = $unrated, false) as is_gap
    from entries
    where item_text is not null
),

-- A user without any value shows nothing about what 0 means.
gaps as (
    select count(*) > 0 and $prefix is null as has_gaps
    from (
        select line from judged
        group by line
        having bool_or(is_gap) and bool_or(cell <> '')
    ) as gapped
)

select
    user_text,
    item_text,
    case when $prefix is null and not list_contains($yes, lower(cell)) then cell end as rating_text,
    line,
    is_broken
from judged
where
    not is_gap
    and (cell not in ('0', '0.0', '0,0', '0.00') or (select gaps.has_gaps from gaps))
order by line;
