-- A ranker may have several parts of one kind. What they say alike becomes one reason.
-- Input:  reasons
-- Output: reasons
select
    user_no,
    rank,
    item_no,
    score,
    kind,
    cause,
    wording,
    because_no,
    sum(on_grid(contribution, 4096 * score)) as contribution,
    max(detail) as detail
from reasons
group by user_no, rank, item_no, score, kind, cause, wording, because_no;
