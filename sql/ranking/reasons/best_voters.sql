-- The voter that tells most about each listed item, within one voting. Its `telling` is its part of
-- the item's votes, times its rarity.
-- Input:  votes, lists, rarities; $highest (item number)
-- Output: voters (user_no, item_no, because_no, telling)
-- Ties:   go to the smaller id.

-- One number stands for a user and an item, since DuckDB can then join them in an array.
with listed as (
    select user_no, item_no, cast(user_no as bigint) * ($highest + 1) + item_no as slot
    from lists
),

weighed as (
    select listed.slot, votes.because_no, votes.vote, votes.vote * rarities.rarity as told
    from votes
    inner join listed on cast(votes.user_no as bigint) * ($highest + 1) + votes.item_no = listed.slot
    inner join rarities on votes.because_no = rarities.item_no
),

best as (
    select slot, max(tagged(told, because_no)) as told, sum(vote) as total
    from weighed
    group by slot
)

select
    listed.user_no,
    listed.item_no,
    tag_of(best.told) as because_no,
    coalesce(coarse(best.told) / nullif(best.total, 0), 0) as telling
from best
inner join listed on best.slot = listed.slot;
