-- The pairs to predict, with their biases. Whoever has no rating has no bias.
-- Input:  asked (user_id, item_id), users, items, user_biases, item_biases
-- Output: baselines (pair_no, user_id, item_id, user_no, item_no, user_bias, item_bias)
with pairs as (
    select distinct
        user_id,
        item_id
    from asked
)

select
    cast(row_number() over (order by pairs.user_id, pairs.item_id) as integer) as pair_no,
    pairs.user_id,
    pairs.item_id,
    user_biases.number as user_no,
    item_biases.number as item_no,
    coalesce(user_biases.bias, 0) as user_bias,
    coalesce(item_biases.bias, 0) as item_bias
from pairs
left join users on pairs.user_id = users.id
left join items on pairs.item_id = items.id
left join user_biases on users.number = user_biases.number
left join item_biases on items.number = item_biases.number;
