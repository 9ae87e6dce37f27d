-- The validation pairs, as numbers. An item that the model does not know still counts for its user.
-- Input:  test, served, items
-- Output: hits (user_no, item_no)
select served.number as user_no, items.number as item_no
from test
inner join served on test.user_id = served.id
left join items on test.item_id = items.id;
