-- Damping is a second hop. It marks down an item that scores well mostly because it resembles
-- the user's other good candidates. It starts from the leaders: each user's best candidates.
-- Input:  cf.lists, made without rules
-- Output: cf.leaders (user_no, item_no, score); reached (node), to find their neighbours;
--         an empty cf.dampers
create or replace table cf.leaders as
select
    user_no,
    item_no,
    score
from cf.lists;

create or replace temp view reached as
select item_no as node from cf.leaders;

create or replace table cf.dampers (user_no uinteger, item_no uinteger, score double, echo double);
