-- The voter that tells most about each listed item, within one voting. Its `telling` is its part of
-- the item's votes, times its rarity.
-- Input:  votes, lists, rarities
-- Output: voters (user_no, item_no, because_no, telling)
-- Ties:   go to the smaller id.
with listed as (
    select votes.*
    from votes
    semi join lists on votes.user_no = lists.user_no and votes.item_no = lists.item_no
),

weighed as (
    select listed.*, listed.vote * rarities.rarity as told
    from listed
    inner join rarities on listed.because_no = rarities.item_no
)

select
    user_no,
    item_no,
    arg_max(because_no, level_of(told) * 2147483648 - because_no) as because_no,
    coalesce(max(told) / nullif(sum(vote), 0), 0) as telling
from weighed
group by user_no, item_no;
