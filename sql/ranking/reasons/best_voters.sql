-- The voter that tells most about each listed item, within one voting. Its `telling` is its part of
-- the item's votes, times its rarity. The tiny addend lets rarities decide among votes of 0.
-- Input:  votes, lists, rarities; the $highest item number; how many are $served, of all $users
-- Output: voters (user_no, rank, because_no, telling)

-- One number stands for a user and an item, since DuckDB can then join them in an array.
-- A pinned item may be past the highest, and then meets no vote.
with weighed as (
    select
        lists.user_no,
        lists.rank,
        -- DuckDB groups users and ranks in an array, which a sample of users would leave mostly
        -- empty. With the item as one more key, it uses a hash table.
        if(2 * $served < $users, lists.item_no, 0) as scatter,
        votes.because_no,
        votes.vote,
        (votes.vote + 1e-300) * rarities.rarity as told
    from votes
    inner join lists
        on
            cast(votes.user_no as bigint) * ($highest + 1) + votes.item_no
            = cast(lists.user_no as bigint) * ($highest + 1) + least(lists.item_no, $highest + 1)
    inner join rarities on votes.because_no = rarities.item_no
)

select
    user_no,
    rank,
    arg_max(because_no, told) as because_no,
    coalesce(max(told) / nullif(sum(vote), 0), 0) as telling
from weighed
group by user_no, rank, scatter;
