-- One voting's claim to be the reason for each listed item that it voted for.
-- Input:  shares (what the voting adds to each score), voters (from best_voters.sql)
-- Output: claims (user_no, item_no, because_no, share, strength)
select
    voters.user_no,
    voters.item_no,
    voters.because_no,
    coalesce(shares.score, 0) as share,
    coalesce(shares.score, 0) * voters.telling as strength
from shares
right join voters on shares.user_no = voters.user_no and shares.item_no = voters.item_no;
