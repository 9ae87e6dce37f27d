-- Shares each listed item's score out: between the models by their shares, and within one model
-- in proportion to its terms.
-- Input:  terms, shares, cf.lists; $side
-- Output: rows of cf.reasons (user_no, rank, item_no, because_no, contribution)
insert into cf.reasons
with portions as (
    select
        lists.user_no,
        lists.rank,
        lists.item_no,
        lists.score * sum(shares.share) filter (where shares.side = $side)
        / nullif(sum(shares.share), 0) as portion
    from shares
    inner join cf.lists as lists
        on shares.user_no = lists.user_no and shares.item_no = lists.item_no
    group by lists.user_no, lists.rank, lists.item_no, lists.score
)

select
    terms.user_no,
    portions.rank,
    terms.item_no,
    terms.because_no,
    coalesce(terms.term * (portions.portion / nullif(sum(terms.term) over by_item, 0)), 0)
        as contribution
from terms
inner join portions on terms.user_no = portions.user_no and terms.item_no = portions.item_no
window by_item as (partition by terms.user_no, terms.item_no);
