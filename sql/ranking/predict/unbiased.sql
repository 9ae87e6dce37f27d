-- What is left of the ratings once one side's biases are taken off.
-- Input:  history, biases; the column $owner of history
-- Output: history (user_no, item_no, weight)
select
    history.user_no,
    history.item_no,
    history.weight - biases.bias as weight
from history
inner join biases on history.$owner = biases.number;
