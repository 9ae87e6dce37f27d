-- A part's shortlist as it enters the blend. No blend's weights add up to half of this grid.
-- Input:  shortlist; $weight
-- Output: scores (user_no, item_no, score)
select user_no, item_no, on_grid($weight * share, 256) as score from shortlist;
