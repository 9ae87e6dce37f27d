-- The dot product of every two columns over one chunk of the items, each of which weighs its size.
-- Input:  vectors (of the items, with their chunk)
-- Output: products (chunk, first_column, second_column, product), with columns counted from 0
with spread as (
    select
        chunk,
        number,
        unnest(generate_series(8 * block, 8 * block + 7)) as column_no,
        unnest(list_transform(cells, lambda one: one * sqrt(size))) as cell
    from vectors
),

gathered as materialized (
    select chunk, column_no, list(cell order by number) as cells
    from spread
    group by chunk, column_no
)

select
    one.chunk,
    one.column_no as first_column,
    other.column_no as second_column,
    list_dot_product(one.cells, other.cells) as product
from gathered as one
inner join gathered as other on one.chunk = other.chunk;
