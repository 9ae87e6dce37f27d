-- Starts an explanation.
-- Output: an empty cf.reasons, for reasons.sql to fill; cf.loads without the models' rows
create or replace table cf.reasons (
    user_no integer, rank integer, item_no integer, because_no integer, contribution double
);

delete from cf.loads
where side <> 'seen';
