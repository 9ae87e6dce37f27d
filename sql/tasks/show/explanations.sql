-- Every reason of every listed item. `because` gives its kind.
-- Input:  reasons (worded), served, labels
-- Output: explanations
-- Order:  by user, then the item's rank, then the largest contribution
-- Ties:   go to the kind that is first in the alphabet, then to the smaller id.
select
    nullif(served.id, '') as user_id,
    labels.id as item_id,
    reasons.because_id,
    reasons.contribution,
    labels.title,
    reasons.because_title,
    reasons.kind as because,
    reasons.reason
from labels
inner join reasons on labels.number = reasons.item_no
inner join served on reasons.user_no = served.number
order by
    reasons.user_no asc,
    reasons.rank asc,
    significant(reasons.contribution) desc,
    reasons.kind asc,
    reasons.because_no asc;
