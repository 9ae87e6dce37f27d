-- Stores titles, in place, so that columns of the user's own keep their values.
-- Input:  items, the table $titles, as cells/new_titles.sql makes it; $overrides: which stored
--         titles give way: to 'any' new one, to one that is 'usual' for its item, or to 'none'
-- Output: items
merge into store.items as stored
using (select * from query_table($titles)) as new
    on stored.item_id = new.item_id
when matched and (stored.title is null or $overrides = 'any' or ($overrides = 'usual' and is_usual))
then update set title = new.title
when not matched then insert (item_id, title) values (new.item_id, new.title);
