-- The ranker's second stage: each tree adds the value of the leaf that a candidate falls into.
-- Input:  linear, trees
-- Output: margins (user_no, item_no, margin)
select
    linear.user_no,
    linear.item_no,
    max(linear.margin) + sum(on_grid(
        list_extract(trees.leaves, leaf_of(linear.tree_inputs, trees.inputs, trees.thresholds)),
        65536
    )) as margin
from linear
cross join trees
group by linear.user_no, linear.item_no;
