-- The distinct pairs as numbers.
-- Input:  pairs, cf.nodes; $everyone, or else only the users in cf.listed
-- Output: cf.edges (user_no, item_no);
--         empty cf.sets and cf.neighbours, which later steps fill batch by batch
create or replace table cf.edges as
select distinct
    users.node as user_no,
    items.node as item_no
from pairs
inner join cf.nodes as users on pairs.user_id = users.id and users.side = 'user'
inner join cf.nodes as items on pairs.item_id = items.id and items.side = 'item'
where $everyone or pairs.user_id in (select listed.id from cf.listed as listed);

create or replace table cf.sets (node uinteger, side varchar, degree integer, members uinteger[]);

create or replace table cf.neighbours (
    node uinteger, nearest struct(neighbour uinteger, similarity double)[]
);
