-- No published reason names a user: others would see that id, and it would outlast `forget`.
-- Input:  reasons
-- Output: reasons
select * replace (if(cause = 'user', 'people like you chose this', wording) as wording)
from reasons;
