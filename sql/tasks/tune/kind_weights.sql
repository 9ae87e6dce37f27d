-- Weights to try for the kinds of event that vote: the rarer a kind, the more it tells.
-- Input:  occasions; $power
-- Output: weights (kind, weight), where the commonest kind has 1
select kind, round(power(max(count(*)) over () / count(*), $power), 1) as weight
from occasions
group by kind
order by kind;
