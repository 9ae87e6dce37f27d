-- The reasons with the id and title behind each, and in words.
-- Input:  reasons, labels, users; $half_life, $with_ids (beside titles)
-- Output: reasons, with because_id, because_title and reason
with titled as (
    select
        reasons.*,
        labels.id as cause_id,
        labels.title as because_title,
        coalesce(labels.title || if($with_ids, ' [' || labels.id || ']', ''), labels.id) as cause
    from labels
    right join reasons on labels.number = reasons.because_no and reasons.kind <> 'user'
)

select
    titled.* exclude (cause_id, because_title, cause),
    coalesce(titled.cause_id, users.id) as because_id,
    titled.because_title,
    case titled.kind
        when 'item' then concat('because you liked ', titled.cause)
        when 'user' then concat('because user ', users.id, ', who is like you, liked it')
        when 'hop' then concat('goes with ', titled.cause, ', which suits you')
        when 'content' then concat('like ', titled.cause, ' (', titled.detail, ')')
        when 'again' then concat('you chose this ', titled.detail)
        when 'trending' then case when $half_life <= 7 then 'rising this week' else 'rising' end
        when 'popular' then 'popular with everyone'
        else 'picked at random'
    end as reason
from users
right join titled on users.number = titled.because_no and titled.kind = 'user';
