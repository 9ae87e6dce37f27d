-- What the log has, to tell whether an option can work, and which other models are worth a try.
-- Input:  events
-- Output: one row of counts, and the range of the times and of the ratings
select
    count(user_id) as events,
    count(rating) as ratings,
    count(rated_at) as times,
    count(basket_id) as baskets,
    count(event) as kinds,
    count(quantity) as quantities,
    min(rated_at) as earliest,
    max(rated_at) as latest,
    min(rating) as lowest_rating,
    max(rating) as highest_rating
from events;
