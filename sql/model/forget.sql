-- Drops one side's neighbours before they are found again with other settings.
-- Input:  cf.neighbours, cf.nodes; $side
-- Output: cf.neighbours, rewritten, because a delete would not free the memory
create or replace table cf.neighbours as
select neighbours.*
from cf.neighbours as neighbours
semi join cf.nodes as nodes on neighbours.node = nodes.node and nodes.side <> $side;
