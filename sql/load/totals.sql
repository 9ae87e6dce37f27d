-- What is stored, and how many incoming pairs --min-rating kept out.
-- Input:  ratings, items, cf.incoming; $min_rating
-- Output: one row
select
    count(*) as ratings,
    count(distinct user_id) as users,
    count(distinct item_id) as items,
    (select count(*) from items) as titles,
    (
        select count(*) from cf.incoming as incoming
        where $min_rating is not null and not coalesce(incoming.rating >= $min_rating, false)
    ) as filtered
from ratings;
