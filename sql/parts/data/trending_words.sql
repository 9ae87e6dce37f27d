-- The reason for each recent best-seller. Far down the list, or under a narrow rule, that may be an
-- item which one person chose long ago.
-- Input:  heat
-- Output: wordings (item_no, wording)
select item_no, if(this_week > 1, 'popular this week', 'chosen by others') as wording
from heat;
