-- Starts a batch of a blend or an explanation.
-- Output: an empty table shares, for shares.sql to fill
create or replace temp table shares (
    side varchar, user_no uinteger, item_no uinteger, share double
);
