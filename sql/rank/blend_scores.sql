-- The blend: the two models' shares of an item, added. Two numbers add alike in either order.
-- Input:  shares
-- Output: scores (user_no, item_no, score)
create or replace temp view scores as
select
    user_no,
    item_no,
    sum(share) as score
from shares
group by user_no, item_no;
