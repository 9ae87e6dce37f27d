-- For --towards: the events of one kind, or of one meaning.
-- Input:  ledger; $kind
-- Output: ledger
select * from ledger
where lower($kind) in (kind, meaning);
