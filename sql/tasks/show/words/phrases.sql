-- Words each sentence. A wording is cut at {cause} before any of the user's text is put in, so that
-- no title or detail is ever read as a wording.
-- Input:  sentences, labels, users; by reason_no, the lists of $kinds and $wordings; the numbers of
--         the reasons that are $by_users; $with_ids (beside titles)
-- Output: sentences, with kind, because_id, because_title and reason
with templates as (
    select
        *,
        list_contains($by_users, reason_no) as is_by_user,
        replace(
            replace(list_extract($wordings, reason_no + 1), '{verb}', verb),
            '{times}',
            if(times > 1, concat(times, ' times'), 'once')
        ) as wording
    from sentences
),

titled as (
    select
        templates.*,
        labels.id as cause_id,
        labels.title as because_title,
        coalesce(labels.title || if($with_ids, ' [' || labels.id || ']', ''), labels.id) as named
    from labels
    right join templates on labels.number = templates.cause_no and not templates.is_by_user
)

select
    titled.* exclude (is_by_user, wording, cause_id, named, detail),
    list_extract($kinds, titled.reason_no + 1) as kind,
    coalesce(titled.cause_id, users.id) as because_id,
    replace(split_part(titled.wording, '{cause}', 1), '{detail}', titled.detail)
    || if(contains(titled.wording, '{cause}'), coalesce(titled.named, users.id), '')
    || replace(split_part(titled.wording, '{cause}', 2), '{detail}', titled.detail) as reason
from users
right join titled on users.number = titled.cause_no and titled.is_by_user;
