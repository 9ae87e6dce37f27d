-- The lists with their ids and titles.
-- Input:  cf.lists, cf.served, cf.nodes, titles
-- Output: answer (user_id, rank, item_id, score, title, fallback), by user, then rank
create or replace temp view answer as
select
    served.id as user_id,
    lists.rank,
    nodes.id as item_id,
    lists.score,
    titles.title,
    lists.fallback
from cf.lists as lists
inner join cf.served as served on lists.user_no = served.node
inner join cf.nodes as nodes on lists.item_no = nodes.node
left join titles on nodes.id = titles.item_id
order by lists.user_no, lists.rank;
