-- For --where: the items whose row of the catalogue meets the condition.
-- Input:  catalogue; $condition, an expression that cfsql has parsed and checked
-- Output: ids (id)
select item_id as id from catalogue
where $condition;
