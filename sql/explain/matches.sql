-- The items or users that someone who typed $text may have meant.
-- Input:  cf.nodes, titles; $side, $text, $n
-- Output: matches (id, title, ratings, fit), best first. fit is 3 for the same id or title
--         (a year in brackets aside), 2 for a title with every word, else Jaro-Winkler's measure.
-- Ties:   go to the more popular, then to the smaller id.
create or replace temp view matches as
with plain as (
    select
        nodes.*,
        titles.title,
        strip_accents(lower(trim($text))) as typed,
        strip_accents(lower(titles.title)) as name
    from cf.nodes as nodes
    left join titles on nodes.id = titles.item_id and nodes.side = 'item'
    where nodes.side = $side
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

select
    id,
    title,
    cost as ratings,
    fit
from fitted
where fit >= 0.8
order by fit desc, cost desc, node asc
limit $n;
