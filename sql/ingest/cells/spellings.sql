-- How the times and numbers of the first $most rows are written.
-- Input:  cells; $most
-- Output: one row of evidence
with sampled as (
    select
        concat_ws(' ', rating_text, quantity_text, score_text) as numbers,
        case when regexp_matches(time_text, '\d') then tidy(time_text) end as stamp,
        regexp_extract(stamp, '^(\d\d?)[-./] ?(\d\d?)[-./] ?\d{4}', ['one', 'two']) as date_parts
    from cells
    where trim(item_text) <> ''
    limit $most -- noqa: AM09
)

select
    bool_or(regexp_matches(numbers, '(^|\s)-?(\d*,(\d\d?|\d{4,})|0,\d+)($|\s)')) as decimal_comma,
    bool_or(regexp_matches(numbers, '\.(\d\d?|\d{4,})($|\s)')) as decimal_point,
    min(stamp) as example,
    min(stamp) filter (where date_parts.one <> '') as day_and_month,
    min(stamp) filter (where try_cast(date_parts.one as integer) > 12) as day_first,
    min(stamp) filter (where try_cast(date_parts.two as integer) > 12) as month_first,
    bool_and(
        regexp_full_match(stamp, '(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?')
    ) as compact,
    bool_and(regexp_full_match(stamp, '[2-6]\d{4}([.,]\d+)?')) as day_numbers,
    bool_and(regexp_full_match(stamp, '24[1-8]\d{4}(\.\d+)?')) as julian
from sampled;
