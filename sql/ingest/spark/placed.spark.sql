-- Gives each row its position in the input, and undoes a spreadsheet's 17850.0.
-- Input:  parsed; blocks (file, block, shift; float_user, float_item, float_basket:
--         whether every such id of the file ends in .0)
-- Output: placed (the columns of events, title, position, fault)
-- sqlfluff:dialect:sparksql
select /*+ broadcast(blocks) */
    if(float_user, regexp_replace(user_id, '\\.0\\z', ''), user_id) as user_id,
    if(float_item, regexp_replace(item_id, '\\.0\\z', ''), item_id) as item_id,
    rating,
    rated_at,
    if(float_basket, regexp_replace(basket_id, '\\.0\\z', ''), basket_id) as basket_id,
    event,
    quantity,
    title,
    row + shift as position,
    fault
from parsed
inner join blocks on parsed.file = blocks.file and parsed.block = blocks.block;
