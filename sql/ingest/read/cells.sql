-- Each record's text by role.
-- Input:  records; for each role $ROLE_at, its place in a record, or 0
-- Output: cells (a column ROLE_text for each role; record, file_no, line, problem)
create or replace temp view cells as
select
    case when $user_at > 0 then texts[greatest($user_at, 1)] end as user_text,
    case when $item_at > 0 then texts[greatest($item_at, 1)] end as item_text,
    case when $rating_at > 0 then texts[greatest($rating_at, 1)] end as rating_text,
    case when $time_at > 0 then texts[greatest($time_at, 1)] end as time_text,
    case when $title_at > 0 then texts[greatest($title_at, 1)] end as title_text,
    case when $basket_at > 0 then texts[greatest($basket_at, 1)] end as basket_text,
    case when $event_at > 0 then texts[greatest($event_at, 1)] end as event_text,
    case when $quantity_at > 0 then texts[greatest($quantity_at, 1)] end as quantity_text,
    case when $rank_at > 0 then texts[greatest($rank_at, 1)] end as rank_text,
    case when $score_at > 0 then texts[greatest($score_at, 1)] end as score_text,
    record,
    file_no,
    line,
    problem
from records;
