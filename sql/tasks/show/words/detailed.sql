-- Adds the detail of one reason's sentences, such as the attributes that two items share.
-- Input:  sentences, details (item_no, because_no, detail); $reason_no
-- Output: sentences
with chosen as (
    select item_no, because_no, max(detail) as detail
    from details
    group by item_no, because_no
)

select sentences.* replace (coalesce(chosen.detail, sentences.detail) as detail)
from chosen
right join sentences
    on
        chosen.item_no = sentences.about_no
        and chosen.because_no = sentences.cause_no
        and sentences.reason_no = $reason_no;
