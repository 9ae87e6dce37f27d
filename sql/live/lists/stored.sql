-- The user's stored list. Where only bought items are listed, an undo takes out the item, if it is
-- bought no more, and the other items that have it as their reason.
-- Input:  candidates, reasons; $placement_no, $user_no, $personal (false leaves the list out), and
--         the columns of voters.sql and undone.sql
-- Output: candidates, in no order, with `stored`: what each adds to the mix
select *, share * case when $has_votes then 1 - $visit_weight else 1 end as stored
from candidates
where
    placement_no = $placement_no and user_no = $user_no and $personal and not $is_rebuilt
    and not ($has_undone and (
        item_no in (select cast(value as integer) from json_each($emptied))
        or exists (
            select 1 from reasons
            where
                placement_no = $placement_no and reason_no = candidates.reason_no
                and because_item_no <> candidates.item_no
                and because_item_no in (select cast(value as integer) from json_each($undone))
        )
    ));
