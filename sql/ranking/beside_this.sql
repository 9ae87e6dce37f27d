-- For `similar`: the rules that compare a neighbour with `this`, the item whose page it is on.
-- Input:  scores (in which user_no numbers that item), items, catalogue; $columns (the catalogue's,
--         as a struct), the expressions $condition and $boost, and $is_filter, which is false
--         where no condition was given
-- Output: scores (user_no, item_no, score)
with described as (
    select items.number as cfsql_number, catalogue.*
    from catalogue
    inner join items on catalogue.item_id = items.id
),

pages as (
    select cfsql_number as cfsql_page, $columns as this from described
),

pairs as (
    select user_no as cfsql_user_no, item_no as cfsql_item_no, score as cfsql_score from scores
)

select
    pairs.cfsql_user_no as user_no,
    pairs.cfsql_item_no as item_no,
    pairs.cfsql_score * case
        when
            lower(typeof($boost)) in ('boolean', 'varchar', 'string')
            or not cast($boost as double) between 0 and 1e12
            then error('A boost must give a number from 0 on, for every pair of items.')
        else coalesce(cast($boost as double), 1)
    end as score
from pairs
left join pages on pairs.cfsql_user_no = pages.cfsql_page
left join described as catalogue on pairs.cfsql_item_no = catalogue.cfsql_number
where $condition and (catalogue.cfsql_number is not null or not $is_filter);
