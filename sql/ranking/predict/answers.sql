-- The predictions, as they were asked for.
-- Input:  asked (user_id, item_id, position), predictions
-- Output: (user_id, item_id, prediction, neighbours)
-- Order:  that of `asked`
select
    asked.user_id,
    asked.item_id,
    predictions.prediction,
    predictions.neighbours
from asked
inner join
    predictions
    on asked.user_id = predictions.user_id and asked.item_id = predictions.item_id
order by asked.position;
