-- For `explain`: the reasons of one voting. A listed item's score is shared out between the votings
-- by their shares of the blend, and within a voting in proportion to its votes. So the
-- contributions add up to the score.
-- Input:  votes, shares (both of this voting), blended (of all), lists; $reason_no, and whether the
--         reason $names_voter
-- Output: reasons (user_no, rank, item_no, score, reason_no, because_no, contribution)
with listed as (
    select lists.*, blended.score as blended_score
    from blended
    inner join lists on blended.user_no = lists.user_no and blended.item_no = lists.item_no
),

portions as (
    select listed.*, listed.score * (shares.score / nullif(listed.blended_score, 0)) as portion
    from shares
    inner join listed on shares.user_no = listed.user_no and shares.item_no = listed.item_no
)

select
    votes.user_no,
    portions.rank,
    votes.item_no,
    portions.score,
    $reason_no as reason_no,
    case when $names_voter then votes.because_no end as because_no,
    coalesce(votes.vote * (portions.portion / nullif(sum(votes.vote) over by_item, 0)), 0)
        as contribution
from votes
inner join portions on votes.user_no = portions.user_no and votes.item_no = portions.item_no
window by_item as (partition by votes.user_no, votes.item_no);
