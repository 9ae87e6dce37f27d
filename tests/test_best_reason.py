"""`--reasons` picks, from all that `explain` shows, the reason that docs/models.md describes."""

import math
from collections import Counter

from support import clustered


def test_one_of_the_users_own_items_is_named_before_a_larger_reason_of_another_kind(shop):
    options = {"user": range(12), "mix": "item=1,popular=20", "k": 3, "n": 5}
    users_of = Counter(item for _, item in clustered())
    terms = shop.explain("blend", **options)
    outweighed = 0
    for row in shop.recommend("blend", reasons=True, **options).itertuples():
        behind = terms[(terms.user_id == row.user_id) & (terms.item_id == row.item_id)]
        own = behind[behind.because == "item"]
        telling = {
            item: share * math.log((60 + 1) / users_of[item])
            for item, share in zip(own.because_id, own.contribution, strict=True)
        }
        if telling:
            assert math.isclose(telling.get(row.because_id, 0), max(telling.values()))
            outweighed += behind.contribution.max() > max(telling.values())
    assert outweighed > 5
