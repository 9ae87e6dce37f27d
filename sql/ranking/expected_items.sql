-- For `audience`: someone with many items is likely to take many more, and a model's shares say
-- how those will be spread over the items.
-- Input:  shares (each user's add up to 1), sizes (how many items each user has)
-- Output: scores (user_no, item_no, score)
select shares.user_no, shares.item_no, shares.score * sizes.size as score
from shares
inner join sizes on shares.user_no = sizes.source;
