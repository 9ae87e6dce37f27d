-- How far above or below the rest each item is rated, or each user rates. Everyone starts with
-- $prior_size ratings of no bias, so that a few ratings move it little.
-- Input:  history (centred, and less the other side's biases); its column $owner; $prior_size
-- Output: biases (number, bias)
select
    $owner as number,
    exact_sum(weight) / (count(*) + $prior_size) as bias
from history
group by $owner;
