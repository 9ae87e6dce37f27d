-- Starts a batch of a blend or an explanation.
-- Output: an empty table shares, for shares.sql to fill
create or replace temp table shares (side varchar, user_no integer, item_no integer, share double);
