-- The lists with the best reason for each item.
-- Input:  lists, best
-- Output: lists, with reason_no and because_no
select lists.*, best.reason_no, best.because_no
from lists
left join best on lists.user_no = best.user_no and lists.item_no = best.item_no;
