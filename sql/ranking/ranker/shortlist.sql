-- What one part tells the ranker: its share of each of the user's best candidates. They are chosen
-- under the trend, which may lift an item from far behind.
-- Input:  best (lists of the part's scores times the factors), factors, totals (of all its scores)
-- Output: shortlist (user_no, item_no, share)
select best.user_no, best.item_no, best.score / factors.factor / totals.total as share
from best
inner join totals on best.user_no = totals.user_no
inner join factors on best.item_no = factors.item_no
where best.score > 0;
