-- A filter's values as the publication has them: 7.50, 7,50 and USD 7.50 are 7.5, and TRUE is true.
-- Input:  attribute_names, shelves; $placement_no, and $filter, a list of texts like category=Tea
-- Output: name, value, shelf_no; is_narrowest for the column that the fewest items meet, and
--         is_sieve for any other whose few values all have a shelf
with asked as (
    select names.*, substr(given.value, length(names.name) + 2) as value
    from json_each($filter) as given
    cross join attribute_names as names
    where substr(given.value, 1, length(names.name) + 1) = names.name || '='
),

-- A currency may stand before the digits, or after them.
stripped as (
    select
        asked.*,
        case
            when ltrim(value, '-0123456789.,') = value
                then substr(value, length(rtrim(value, '-0123456789.,')) + 1)
            else substr(value, 1, length(value) - length(ltrim(value, '-0123456789.,')))
        end as digits
    from asked
),

pointed as (
    select
        stripped.*,
        case
            when digits like '%,___' or digits like '%,%.%' then replace(digits, ',', '')
            when digits like '%,%' then replace(replace(digits, '.', ''), ',', '.')
            else digits
        end as number
    from stripped
),

spelled as (
    select
        name,
        case
            when is_boolean then lower(value)
            when not is_number or value like '%e-%' or value like '%e+%' or number = '' then value
            when number like '%.%' then rtrim(rtrim(number, '0'), '.')
            else number
        end as value
    from pointed
),

sized as materialized (
    select spelled.*, shelves.shelf_no, coalesce(shelves.size, 1) as size
    from spelled
    left join shelves
        on
            shelves.placement_no = $placement_no
            and spelled.name = shelves.name and spelled.value = shelves.value
),

narrowest as materialized (
    select name from sized
    group by name
    order by sum(size), name
    limit 1
)

select
    sized.name,
    sized.value,
    sized.shelf_no,
    sized.name = narrowest.name as is_narrowest,
    sized.name <> narrowest.name and (
        select count(*) = count(same.shelf_no) and count(*) <= 5 from sized as same
        where same.name = sized.name
    ) as is_sieve
from sized
cross join narrowest;
