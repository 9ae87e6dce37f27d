-- Each voter votes for the items in its packed row. In ItemCF the voters are the items of a
-- history, and their rows hold their neighbours:
--     vote = weight(user, item) * similarity(item, neighbour) ^ $power
-- In UserCF the voters are similar users (peers.sql), and their rows hold their items.
-- Input:  voters (user_no, via, weight, and a grid from engine/bounded.sql), packed; $power
-- Output: votes (user_no, item_no, because_no, vote), where because_no is the voter
with offers as (
    select
        voters.user_no,
        voters.via as because_no,
        voters.weight,
        voters.grid,
        unnest(packed.targets) as item_no,
        each_weight(packed.weights) as similarity
    from packed
    inner join voters on packed.via = voters.via
)

select
    user_no,
    item_no,
    because_no,
    on_grid(weight * raised(similarity, $power), grid) as vote
from offers;
