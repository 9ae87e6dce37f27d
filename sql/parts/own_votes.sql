-- Votes that need no neighbours. For `again`, each item of a history votes for itself.
-- Input:  entries (a history, or a baseline's scores); its column $vote; $power
-- Output: votes (user_no, item_no, because_no, vote)
select user_no, item_no, item_no as because_no, raised($vote, $power) as vote
from entries;
