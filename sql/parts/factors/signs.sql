-- Where the factors start: a random sign for each item and column. The columns come in blocks of
-- eight, since a block is worked out apart from the others.
-- Input:  items; $blocks
-- Output: vectors (number, block, cells), with blocks counted from 0
with blocks as (
    select unnest(generate_series(0, $blocks - 1)) as block
),

drawn as (
    select items.number, blocks.block, draw(concat(items.id, ' factors ', blocks.block)) as bits
    from items
    cross join blocks
)

select
    number,
    block,
    list_transform(
        [1, 2, 4, 8, 16, 32, 64, 128], lambda bit: cast(if(bits & bit > 0, 1, -1) as double)
    ) as cells
from drawn;
