-- The items that have a title or a row in the catalogue.
-- Input:  ids
-- Output: ids (item_id), each once
select distinct item_id from ids;
