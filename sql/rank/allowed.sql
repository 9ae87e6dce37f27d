-- Applies one business rule: keeps only the listed items or, without $keep, all but them.
-- Input:  cf.nodes, cf.listed; cf.allowed, if $restricted says that a rule came before
-- Output: cf.allowed (item_no)
create or replace table cf.allowed as
select node as item_no
from cf.nodes
where
    side = 'item'
    and (not $restricted or node in (select allowed.item_no from cf.allowed as allowed))
    and (id in (select listed.id from cf.listed as listed)) = $keep;
