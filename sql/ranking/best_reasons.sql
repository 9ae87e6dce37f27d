-- For --reasons: the one that tells most. An item that nearly everyone has explains little, so each
-- contribution is weighed by ln((all users + 1) / users of the item behind it). Reasons that name
-- one of the user's own items come before all others.
-- Input:  reasons, popularity; $users
-- Output: reasons, one for each listed item
-- Ties:   go to the kind that is first in the alphabet, then to the smaller id.
with weighed as (
    select
        reasons.*,
        coalesce(reasons.cause = 'history', false) as is_own,
        coalesce(popularity.users, 1) as users
    from reasons
    left join popularity on reasons.because_no = popularity.item_no
)

select user_no, rank, item_no, score, kind, cause, wording, because_no, contribution, detail
from weighed
qualify row_number() over (
    partition by user_no, item_no
    order by
        is_own desc,
        significant(contribution * case when is_own then ln(($users + 1) / users) else 1 end) desc,
        kind asc,
        because_no asc
) = 1;
