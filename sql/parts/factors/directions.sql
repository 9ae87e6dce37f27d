-- Each item's factors: its vector once the columns are orthonormal, scaled to a length of 1.
-- Input:  vectors (of the items), whitening
-- Output: factors (via, size, direction), packed: via is the item, and size counts the columns
with whole as (
    select number, flatten(list(cells order by block)) as cells
    from vectors
    group by number
),

turned as materialized (
    select
        whole.number,
        list_transform(whitening.matrix, lambda one: list_dot_product(one, whole.cells)) as cells
    from whole
    cross join whitening
),

measured as (
    select *, sqrt(list_dot_product(cells, cells)) as length from turned
)

select
    number as via,
    array_length(cells) as size,
    list_transform(cells, lambda one: one / length) as direction
from measured
where length > 0
order by number;
