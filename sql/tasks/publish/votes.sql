-- An item's votes are the scores in the list of its lone visitor.
-- Input:  lists, visitors, their_items (as the lists number them), items
-- Output: votes, as in live/published.sql
select voters.number as voter_no, items.number as item_no, lists.score as vote
from lists
inner join visitors on lists.user_no = visitors.number
inner join items as voters on visitors.id = voters.id
inner join their_items on lists.item_no = their_items.number
inner join items on their_items.id = items.id
where lists.score <> 0
order by voters.number, items.number;
