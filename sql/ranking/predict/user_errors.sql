-- How far each user's held-out ratings are from their predictions, and from the biases alone.
-- Input:  held (ratings), predictions; $mean, $lowest, $highest; $run, $model, $k, $versus
-- Output: user_errors, one row a user, with sums of squares and of absolute misses
with misses as (
    select
        held.user_id,
        predictions.neighbours,
        predictions.prediction - held.rating as miss,
        greatest($lowest, least($highest, $mean + predictions.user_bias + predictions.item_bias))
        - held.rating as plain_miss
    from held
    inner join predictions
        on held.user_id = predictions.user_id and held.item_id = predictions.item_id
)

select
    cast($run as integer) as run,
    $model as model,
    cast($k as integer) as k,
    cast($versus as integer) as versus,
    user_id,
    count(*) as ratings,
    count(case when neighbours = 0 then 1 end) as no_neighbours,
    exact_sum(miss * miss) as squares,
    exact_sum(abs(miss)) as misses,
    exact_sum(plain_miss * plain_miss) as plain_squares,
    exact_sum(abs(plain_miss)) as plain_misses
from misses
group by user_id;
