-- One part's reasons. A listed item's score is shared out between the parts by their shares of the
-- blend, and within a part in proportion to its votes. So reasons add up to the score.
-- Input:  votes, shares (both of this part), blended (of all parts), lists; the reason's $kind and
--         $wording, and its $cause: what because_no stands for, or null
-- Output: reasons (user_no, rank, item_no, score, kind, cause, wording, because_no, contribution,
--         detail)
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
    $kind as kind,
    cast($cause as varchar) as cause,
    $wording as wording,
    case when $cause is not null then votes.because_no end as because_no,
    coalesce(votes.vote * (portions.portion / nullif(sum(votes.vote) over by_item, 0)), 0)
        as contribution,
    cast(null as varchar) as detail
from votes
inner join portions on votes.user_no = portions.user_no and votes.item_no = portions.item_no
window by_item as (partition by votes.user_no, votes.item_no);
