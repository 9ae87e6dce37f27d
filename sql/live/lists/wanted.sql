-- A filter's values as the publication has them: 7.50, 7,50 and USD 7.50 are 7.5, and TRUE is true.
-- Input:  attribute_names; $filter, a list of texts like category=Tea
-- Output: wanted (name, value)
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
)

select
    name,
    case
        when is_boolean then lower(value)
        when not is_number or value like '%e-%' or value like '%e+%' or number = '' then value
        when number like '%.%' then rtrim(rtrim(number, '0'), '.')
        else number
    end as value
from pointed;
