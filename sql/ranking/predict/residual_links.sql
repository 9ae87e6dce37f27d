-- The kernel's links, where each weighs what the biases leave of its rating. That may be negative.
-- Input:  history (less both biases); the columns $source and $via
-- Output: links (source, via, weight)
select
    $source as source,
    $via as via,
    weight
from history;
