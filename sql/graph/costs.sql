-- What each model costs, known from the degrees alone: a via with d edges makes d * d pairs.
-- Input:  cf.nodes; $max_degree
-- Output: one row for the item side and one for the user side
select
    side,
    count(*) as nodes,
    sum(cost) as edges,
    max(cost) as largest_degree,
    sum(case when cost > $max_degree then 0 else cost * cost end) as pairs_as_vias,
    count(case when cost > $max_degree then 1 end) as left_out
from cf.nodes
group by side;
