-- The items or users that someone who typed $text may have meant.
-- Input:  labels, counts (source, size); $text, $n
-- Output: matches (item_id, title, ratings, fit), best first. fit is 3 for the same id or title
--         (a year in brackets aside), 2 for a title with every word, else Jaro-Winkler's measure.
-- Ties:   go to the more popular, then to the smaller id.
with plain as (
    select
        labels.*,
        coalesce(counts.size, 0) as ratings,
        strip_accents(lower(trim($text))) as typed,
        strip_accents(lower(labels.title)) as name
    from labels
    left join counts on labels.number = counts.source
),

fitted as (
    select
        *,
        case
            when id = $text or typed in (name, regexp_replace(name, ' \(\d{4}\)$', '')) then 3
            when list_bool_and([contains(name, word) for word in string_split(typed, ' ')]) then 2
            else greatest(
                jaro_winkler_similarity(lower(id), typed), jaro_winkler_similarity(name, typed)
            )
        end as fit
    from plain
)

select id as item_id, title, ratings, fit
from fitted
where fit >= 0.8
order by fit desc, ratings desc, number asc
limit $n;
