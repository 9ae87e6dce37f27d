-- N(x) and n(x): the users of each item and the items of each user, as one list a node.
-- Input:  cf.edges; the batch $first to $last
-- Output: rows of cf.sets (node, side, degree, members)
insert into cf.sets
select
    item_no as node,
    'item' as side,
    cast(count(*) as integer) as degree,
    list(user_no) as members
from cf.edges
where item_no between $first and $last
group by item_no
union all
select
    user_no as node,
    'user' as side,
    cast(count(*) as integer) as degree,
    list(item_no) as members
from cf.edges
where user_no between $first and $last
group by user_no
order by node;
