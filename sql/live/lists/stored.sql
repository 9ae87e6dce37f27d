-- The user's stored list. Where only bought items are listed, an undo takes out the item, if it is
-- bought no more, and the other items that have it as their reason.
-- Input:  candidates, reasons; $placement_no, $user_no, $has_list (false leaves the list out), and
--         from undone.sql $has_undone and the lists $undone and $emptied
-- Output: candidates, in no order
select * from candidates
where
    placement_no = $placement_no and user_no = $user_no and $has_list
    and (not $has_undone or (
        item_no not in (select cast(value as integer) from json_each($emptied))
        and not exists (
            select 1 from reasons
            where
                placement_no = $placement_no and reason_no = candidates.reason_no
                and because_item_no <> candidates.item_no
                and because_item_no in (select cast(value as integer) from json_each($undone))
        )
    ));
