-- Replaces what each reason's words depend on by the number of its phrase.
-- Input:  keyed, sentences
-- Output: reasons, with phrase_no
select keyed.* exclude (cause_no, about_no, verb, times), sentences.phrase_no
from keyed
inner join sentences
    on
        keyed.reason_no = sentences.reason_no
        and keyed.cause_no = sentences.cause_no
        and keyed.about_no = sentences.about_no
        and keyed.verb = sentences.verb
        and keyed.times = sentences.times;
