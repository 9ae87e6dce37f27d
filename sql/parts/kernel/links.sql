-- A source is what gets neighbours, and a via is where two sources meet. For ItemCF the sources are
-- items and the vias users; for UserCF it is the other way round.
-- Two links multiply when they meet, so each takes the square root of its tie. A source's size,
-- the sum of its squared links, is then the sum of its ties: its number of vias, if all weigh 1.
-- Input:  history; the columns $source and $via (item_no and user_no, in either order)
-- Output: links (source, via, weight)
select $source as source, $via as via, sqrt(weight) as weight
from history;
