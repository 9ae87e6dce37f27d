-- Weights to try for the kinds of event: the rarer a kind, the more it tells.
-- Input:  events; $power
-- Output: weights (kind, weight), where the commonest kind has 1
select lower(event) as kind, round(power(max(count(*)) over () / count(*), $power), 1) as weight
from events
where event is not null
group by lower(event)
order by kind;
