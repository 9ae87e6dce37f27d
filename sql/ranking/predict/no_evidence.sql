-- What the biases alone go by.
-- Input:  baselines
-- Output: evidence (pair_no, neighbours, weight, pull), all 0
select
    pair_no,
    0 as neighbours,
    cast(0 as double) as weight,
    cast(0 as double) as pull
from baselines;
