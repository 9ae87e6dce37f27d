-- From a model's own numbers to those of the publication.
-- Input:  own, shared (both number, id)
-- Output: renumbering (own_no, shared_no)
select own.number as own_no, shared.number as shared_no
from own
inner join shared on own.id = shared.id;
