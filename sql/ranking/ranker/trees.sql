-- The ranker's trees as a table. A tree asks the same four questions of every candidate.
-- Input:  $inputs and $thresholds, with four entries a tree, and $leaves, with sixteen
-- Output: trees (inputs, thresholds, leaves)
with numbers as (
    select unnest(generate_series(0, cast(array_length($inputs) / 4 as integer) - 1)) as tree
)

select
    list_slice($inputs, 4 * tree + 1, 4 * tree + 4) as inputs,
    list_slice($thresholds, 4 * tree + 1, 4 * tree + 4) as thresholds,
    list_slice($leaves, 16 * tree + 1, 16 * tree + 16) as leaves
from numbers;
