-- What stands in for a catalogue that is missing.
-- Output: attributes, as in live/published.sql, empty
select 0 as item_no, '' as name, 0 as place, '' as value
where false;
