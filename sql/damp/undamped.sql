-- Sets the undamped lists aside: under rules, they supply what follows the leaders.
-- Input:  cf.lists
-- Output: cf.undamped (user_no, item_no, score)
create or replace table cf.undamped as
select
    user_no,
    item_no,
    score
from cf.lists;
