-- matches.sql for Spark, which has no Jaro-Winkler: an id is near if one character differs.
-- Input:  labels, counts; $text, $n
-- Output: matches (item_id, title, ratings, fit), the best first
-- sqlfluff:dialect:sparksql
with fitted as (
    select
        labels.*,
        coalesce(counts.size, 0) as ratings,
        case
            when id = $text or lower(title) = lower(trim($text)) then 3
            when contains(lower(title), lower(trim($text))) then 2
            when levenshtein(lower(id), lower($text)) <= 1 then 1
        end as fit
    from labels
    left join counts on labels.number = counts.source
)

select
    id as item_id,
    title,
    ratings,
    fit
from fitted
where fit is not null
order by fit desc, ratings desc, number asc
limit $n; -- noqa: PRS
