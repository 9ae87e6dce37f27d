-- Puts what the user did into the wording of each reason that names one of their own items.
-- Input:  reasons, verbs
-- Output: reasons
select
    reasons.* replace (replace(
        replace(reasons.wording, '{verb}', coalesce(verbs.verb, 'chose')),
        '{times}',
        if(verbs.times > 1, concat(verbs.times, ' times'), 'once')
    ) as wording)
from verbs
right join reasons on verbs.user_no = reasons.user_no and verbs.item_no = reasons.because_no;
