-- The reasons with their ids and titles. `because` says whether because_id is an item or a user.
-- Input:  cf.reasons, cf.served, cf.nodes, titles
-- Output: answer, by user, then the item's rank, then the largest contribution
-- Ties:   go to items before users, then to the smaller id.
create or replace temp view answer as
select
    served.id as user_id,
    listed.id as item_id,
    causes.id as because_id,
    reasons.contribution,
    titles.title,
    cause_titles.title as because_title,
    causes.side as because
from cf.reasons as reasons
inner join cf.served as served on reasons.user_no = served.node
inner join cf.nodes as listed on reasons.item_no = listed.node
inner join cf.nodes as causes on reasons.because_no = causes.node
left join titles on listed.id = titles.item_id
left join titles as cause_titles on causes.id = cause_titles.item_id and causes.side = 'item'
order by
    reasons.user_no asc,
    reasons.rank asc,
    round(reasons.contribution, 11) desc,
    reasons.because_no asc;
