-- What --min-rating keeps out of the incoming rows.
-- Input:  judged
-- Output: one row
select count(*) as filtered from judged
where is_latest and not passes;
