-- The reasons with the id and title behind each, and in words. A wording is cut at {cause} before
-- anything is put in, so that no title is ever read as a wording.
-- Input:  reasons, labels, users; $with_ids (beside titles)
-- Output: reasons, with because_id, because_title and reason
with titled as (
    select
        reasons.*,
        labels.id as cause_id,
        labels.title as because_title,
        coalesce(labels.title || if($with_ids, ' [' || labels.id || ']', ''), labels.id) as named
    from labels
    right join reasons on labels.number = reasons.because_no and reasons.cause <> 'user'
)

select
    titled.* exclude (cause_id, because_title, named, cause, wording),
    coalesce(titled.cause_id, users.id) as because_id,
    titled.because_title,
    replace(split_part(titled.wording, '{cause}', 1), '{detail}', coalesce(titled.detail, ''))
    || if(contains(titled.wording, '{cause}'), coalesce(titled.named, users.id), '')
    || replace(split_part(titled.wording, '{cause}', 2), '{detail}', coalesce(titled.detail, ''))
        as reason
from users
right join titled on users.number = titled.because_no and titled.cause = 'user';
