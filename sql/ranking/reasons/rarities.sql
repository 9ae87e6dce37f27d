-- How much it tells that an item is behind a vote. An own item that nearly everyone has explains
-- little. Each number takes 1e-12 of a rarity off, so ties go to the smaller id.
-- Input:  items, popularity; the number of $users; whether the voters $are_own items
-- Output: rarities (item_no, rarity)
select
    items.number as item_no,
    if($are_own, ln(($users + 1) / coalesce(popularity.users, 1)), 1)
    * (1 - items.number * 1e-12) as rarity
from items
left join popularity on items.number = popularity.item_no;
