-- For --via basket, each basket takes the place of a user. Guests' baskets count too.
-- Input:  ledger
-- Output: ledger, where user_id names the basket. Two users may number their baskets alike.
select * replace (concat(length(basket_id), ':', basket_id, coalesce(user_id, '')) as user_id)
from ledger
where basket_id is not null and standing > 0;
