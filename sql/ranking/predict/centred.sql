-- The ratings as numbered ties, less their mean.
-- Input:  ratings, users, items; $mean
-- Output: history (user_no, item_no, weight)
select
    users.number as user_no,
    items.number as item_no,
    ratings.rating - $mean as weight
from ratings
inner join users on ratings.user_id = users.id
inner join items on ratings.item_id = items.id;
