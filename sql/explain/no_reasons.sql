-- Starts an explanation.
-- Output: an empty cf.reasons, for reasons.sql to fill; cf.loads without the models' rows
create or replace table cf.reasons (
    user_no uinteger, rank integer, item_no uinteger, because_no uinteger, contribution double
);

delete from cf.loads
where side <> 'seen';
