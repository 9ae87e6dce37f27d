-- How much it tells that a user has an item. An item that nearly everyone has explains little.
-- Input:  items, popularity; the number of $users
-- Output: rarities (item_no, rarity)
select items.number as item_no, ln(($users + 1) / coalesce(popularity.users, 1)) as rarity
from items
left join popularity on items.number = popularity.item_no;
