-- For `explain`: a ranker may have several parts of one kind, and alike reasons become one.
-- Input:  reasons
-- Output: reasons
select
    user_no,
    rank,
    item_no,
    score,
    reason_no,
    because_no,
    sum(on_grid(contribution, 4096 * score)) as contribution
from reasons
group by user_no, rank, item_no, score, reason_no, because_no;
