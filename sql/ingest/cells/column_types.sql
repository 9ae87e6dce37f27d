-- The type that every value of a text column has, if there is one. A code such as 007, or a
-- number too long for a double to tell from the next, is text. Prices in one currency are numbers.
-- Input:  ; the table $cells, with the columns $texts; $comma (whether it may be decimal)
-- Output: for each of these columns that has a value, its type; the file's decimal mark; and
--         where all are like dates, one of them
with written as (
    select
        name,
        cell,
        regexp_extract(cell, currency_pattern(), 1) as currency
    from (
        unpivot (select columns(lambda name: list_contains($texts, name)) from query_table($cells))
        on columns(*) into name name value cell
    )
    group by name, cell
),

cells as (
    select
        name,
        case
            when
                count(distinct nullif(currency, '')) over (partition by name) = 1
                and regexp_full_match(without_currency(written.cell), '-?[\d.,\pZ]+')
                then without_currency(written.cell)
            else written.cell
        end as cell
    from written
),

marks as (
    select
        case
            when $comma and bool_or(regexp_full_match(cell, '-?[\d. ]+,\d\d?')) then ','
            when bool_or(regexp_full_match(cell, '-?[\d,]+\.\d\d?')) then '.'
            else ''
        end as mark
    from cells
),

judged as (
    select
        name,
        cell,
        mark,
        regexp_full_match(in_ascii(cell), '[-−]?([\d.,\pZ]+|\d(\.\d+)?[eE](\+0?\d|-\d+))')
        and not regexp_matches(in_ascii(cell), '^-?(0\d|\d{16})')
        and (mark = ',' or not regexp_matches(cell, ',(\d\d?|\d{4,})(,|$)'))
        and as_amount(cell, mark) is not null as is_number
    from cells
    cross join marks
    where not is_missing(cell)
)

select
    name,
    any_value(mark) as mark,
    case
        when bool_and(is_number and not regexp_matches(cell, '[.,eE．]')) then 'BIGINT'
        when bool_and(is_number) then 'DOUBLE'
        when bool_and(lower(cell) in ('true', 'false')) then 'BOOLEAN'
        when bool_and(cell like '____-__-__' and try_cast(cell as date) is not null) then 'DATE'
        when
            bool_and(
                regexp_full_match(cell, '\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[-+][\d:]+)?)?')
                and try_cast(cell as timestamptz) is not null
            )
            then 'TIMESTAMP'
        when bool_and(is_list(cell)) then 'VARCHAR[]'
        else 'VARCHAR'
    end as type,
    case
        when bool_and(regexp_matches(cell, '^\w+[-./ ]\w+[-./, ]+\d{4}\b|^\d{4}[./]\d\d?[./]\d'))
            then max(cell)
    end as like_a_date
from judged
group by name;
