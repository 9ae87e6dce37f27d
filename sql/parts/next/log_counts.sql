-- For `next`: the logarithm of how often the neighbour came soon after the source. An item that
-- follows several of a user's items then beats one that follows just one of them very often.
-- Input:  shared (overlaps.sql, in a window); $shrink
-- Output: similarities (source, neighbour, similarity)
select source, neighbour, ln(1 + overlap / (0.05 + $shrink)) as similarity
from shared;
