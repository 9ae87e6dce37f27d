-- The keys of JSON objects, wherever they first appear.
-- Input:  objects; $most
-- Output: one row a key, in order of appearance; is_nested if any value is a list or an object
with numbered as (
    select
        try(json_keys(content)) as names,
        try(json_type(content, '$.*')) as types,
        row_number() over () as position
    from objects
),

keyed as (
    select
        position,
        unnest(names) as name,
        unnest(types) as type,
        generate_subscripts(names, 1) as place
    from numbered
)

select
    name,
    bool_or(type in ('ARRAY', 'OBJECT')) as is_nested
from keyed
group by name
order by min(position), min(place), name
limit $most;
