-- An item's votes are the scores in the list of its lone visitor.
-- Input:  lists, visitors, shared (items), items (a renumbering)
-- Output: votes (voter_item_no, item_no, vote, rank)
select voters.number as voter_item_no, items.shared_no as item_no, lists.score as vote, lists.rank
from lists
inner join visitors on lists.user_no = visitors.number
inner join shared as voters on visitors.id = voters.id
inner join items on lists.item_no = items.own_no
where lists.score <> 0;
