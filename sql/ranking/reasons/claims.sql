-- One voting's claim to be the reason for each listed item that it voted for.
-- Input:  shares (what the voting adds to each score), voters (from best_voters.sql), lists
-- Output: claims (user_no, item_no, because_no, share, strength)
with listed as (
    select lists.user_no, lists.item_no, voters.because_no, voters.telling
    from lists
    inner join voters on lists.user_no = voters.user_no and lists.rank = voters.rank
)

select
    listed.user_no,
    listed.item_no,
    listed.because_no,
    coalesce(shares.score, 0) as share,
    coalesce(shares.score, 0) * listed.telling as strength
from shares
right join listed on shares.user_no = listed.user_no and shares.item_no = listed.item_no;
