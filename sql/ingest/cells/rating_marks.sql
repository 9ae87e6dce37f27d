-- A rating that may be a mark for "not rated": a value such as -1 or 99, alone beyond the scale.
-- Input:  parsed
-- Output: at most one row: the mark, its count, and the range of the other ratings
with counts as (
    select
        rating,
        count(*) as size
    from parsed
    where fault is null and rating is not null
    group by rating
)

select
    marks.rating as mark,
    marks.size,
    min(others.rating) as lowest,
    max(others.rating) as highest
from counts as marks
inner join counts as others on marks.rating <> others.rating
where marks.rating in (-1, -9, -99, -999, 99, 999, 9999)
group by marks.rating, marks.size
having case when mark < 0 then lowest >= 0 and highest > 2 else highest between 2 and 10 end
order by marks.size desc
limit 1;
