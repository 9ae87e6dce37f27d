-- Fewer examples for the trees. One with the probability p under the linear stage stays with the
-- chance $rows * p, and then stands for those that went: its margin is raised by -ln(chance). Hits
-- always stay, and are raised alike, so that the best trees are on average the same.
-- Input:  linear (ranking/ranker/linear.sql, for the examples); $rows
-- Output: thinned (user_no, weight, total, margin, tree_inputs)
with chanced as (
    select *, least($rows * exp(greatest(margin, -24)), 1) as chance from linear
)

select user_no, weight, total, margin - ln(chance) as margin, tree_inputs
from chanced
where weight > 0 or draw(concat(user_no, ':', item_no)) / 4294967296 < chance;
