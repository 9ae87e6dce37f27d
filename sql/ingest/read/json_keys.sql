-- The keys of JSON objects, wherever they first appear.
-- Input:  objects; $most
-- Output: one row a key, in order of appearance
with numbered as (
    select
        try(json_keys(content)) as names,
        row_number() over () as position
    from objects
),

keyed as (
    select
        position,
        unnest(names) as name,
        generate_subscripts(names, 1) as place
    from numbered
)

select name from keyed
group by name
order by min(position), min(place), name
limit $most;
