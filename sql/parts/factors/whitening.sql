-- The matrix that makes the columns orthonormal: the inverse of the Cholesky factor of their dot
-- products. The diagonal gains 1e-13 of its sum, so that a column of mere rounding errors fades.
-- Input:  products; $columns
-- Output: one row (matrix), a list of rows
with grids as (
    select first_column, second_column, 2 * count(*) * max(abs(product)) as grid
    from products
    group by first_column, second_column
),

summed as materialized (
    select first_column, second_column, sum(on_grid(products.product, grids.grid)) as product
    from products
    inner join grids using (first_column, second_column) -- noqa: ST07
    group by first_column, second_column
),

diagonal as (
    select list(sqrt(product) order by first_column) as lengths from summed
    where first_column = second_column
),

raised_cells as (
    select
        summed.first_column * $columns + summed.second_column as place,
        summed.product + if(summed.first_column = summed.second_column, 1e-13, 0)
        * list_dot_product(diagonal.lengths, diagonal.lengths) as cell
    from summed
    cross join diagonal
),

-- The matrix is one list, row after row. list_reduce wants its steps to be lists too.
laid_out as (
    select
        list(cell order by place) as cells,
        generate_series(0, $columns * $columns - 1) as places,
        list_transform(generate_series(0, $columns - 1), lambda i: [cast(i as double)]) as steps
    from raised_cells
),

-- Gaussian elimination. Where a step clears a cell, it notes the multiple of the row that it took.
eliminated as (
    select
        list_reduce(list_concat([cells], steps), lambda earlier, step: list_transform( -- noqa: PRS
            places, lambda place: case
                when row_of(place) <= pivot_of(step) then list_extract(earlier, place + 1)
                else
                    if(place % $columns = pivot_of(step), 0, list_extract(earlier, place + 1))
                    - cell_at(earlier, row_of(place), pivot_of(step))
                    / cell_at(earlier, pivot_of(step), pivot_of(step))
                    * if(
                        place % $columns = pivot_of(step),
                        1,
                        cell_at(earlier, pivot_of(step), place % $columns)
                    )
            end
        )) as cells
    from laid_out
)

select
    list_transform(generate_series(0, $columns - 1), lambda i: list_transform(
        generate_series(0, $columns - 1),
        lambda j: case when j < i then cell_at(cells, i, j) when j = i then 1 else 0 end
        / sqrt(cell_at(cells, i, i))
    )) as matrix
from eliminated;
