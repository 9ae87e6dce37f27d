-- The kinds of event that vote in the log.
-- Input:  ledger
-- Output: kinds (event, meaning), in lower case
select distinct kind as event, meaning from ledger
where standing > 0;
