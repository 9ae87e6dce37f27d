-- Half a pass: each user gets the mean of their items' vectors, or each item that of its users'.
-- The mean takes in $shrink vectors of zeros, or a few people with a few items that no one else has
-- would take up a factor of their own.
-- Input:  links, vectors (of the vias); $shrink
-- Output: vectors (number, block, size, cells) of the sources, where size is the divisor
with grids as (
    select block, 2 * (max(number) + 1) * sqrt(max(list_dot_product(cells, cells))) as grid
    from vectors
    group by block
),

offers as materialized (
    select
        vectors.number,
        -- With two integer keys DuckDB would sum in a huge array, outside its memory limit.
        cast(vectors.block as double) as block,
        on_grid(list_extract(vectors.cells, 1), grids.grid) as cell_1,
        on_grid(list_extract(vectors.cells, 2), grids.grid) as cell_2,
        on_grid(list_extract(vectors.cells, 3), grids.grid) as cell_3,
        on_grid(list_extract(vectors.cells, 4), grids.grid) as cell_4,
        on_grid(list_extract(vectors.cells, 5), grids.grid) as cell_5,
        on_grid(list_extract(vectors.cells, 6), grids.grid) as cell_6,
        on_grid(list_extract(vectors.cells, 7), grids.grid) as cell_7,
        on_grid(list_extract(vectors.cells, 8), grids.grid) as cell_8
    from vectors
    inner join grids on vectors.block = grids.block
),

summed as (
    select
        links.source,
        offers.block,
        count(*) + $shrink as size,
        [
            sum(offers.cell_1), sum(offers.cell_2), sum(offers.cell_3), sum(offers.cell_4),
            sum(offers.cell_5), sum(offers.cell_6), sum(offers.cell_7), sum(offers.cell_8)
        ] as sums
    from links
    inner join offers on links.via = offers.number
    group by links.source, offers.block
)

select
    source as number,
    cast(block as integer) as block,
    size,
    list_transform(sums, lambda one: one / size) as cells
from summed;
