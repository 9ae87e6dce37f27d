-- Whose neighbours it takes to serve someone: their own for UserCF, their items' for ItemCF.
-- Input:  cf.served, cf.sets; $side
-- Output: reached (node), with repeats
create or replace temp view reached as
select unnest(case when sets.side = $side then [sets.node] else sets.members end) as node
from cf.sets as sets
semi join cf.served as served on sets.node = served.node;
