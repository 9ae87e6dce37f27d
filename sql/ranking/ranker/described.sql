-- All that the ranker knows of a candidate, as one list: the parts' shares, its score in their
-- blend, and the features. A share enters twice: its first term tells a part's best candidates
-- apart, and the second its weaker ones.
-- Input:  candidates (from with_value.sql); $shares and $features, which name its columns
-- Output: described (user_no, item_no, terms)
select
    user_no,
    item_no,
    list_concat(
        list_concat(
            list_transform([$shares], lambda one: ln(0.02 + one)),
            list_transform([$shares], lambda one: ln(0.001 + one))
        ),
        [ln(1e-9 + score), $features]
    ) as terms
from candidates;
