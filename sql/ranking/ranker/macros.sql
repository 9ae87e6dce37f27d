-- Formulas that the learned ranker uses both when it learns and when it ranks.
-- Output: macros

-- Whether a candidate passes a tree's condition at one of its four levels.
create macro passes(candidate, inputs, thresholds, level) as
if(list_extract(candidate, list_extract(inputs, level)) > list_extract(thresholds, level), 1, 0);

-- The leaf, from 1 to 16, that the four answers lead to.
create macro leaf_of(candidate, inputs, thresholds) as
1 + 8 * passes(candidate, inputs, thresholds, 1) + 4 * passes(candidate, inputs, thresholds, 2)
+ 2 * passes(candidate, inputs, thresholds, 3) + passes(candidate, inputs, thresholds, 4);

-- The numerator of a softmax. It is never 0, and these add up exactly for a user's candidates.
create macro odds_of(margin, best) as on_grid(exp(greatest(margin - best, -24)), 1024);
