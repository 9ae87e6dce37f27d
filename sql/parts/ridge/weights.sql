-- The solved regressions, turned round: a predictor votes for each item that it helps to predict.
-- Input:  equations
-- Output: similarities (source, neighbour, similarity), which may be negative
select unnest(predictors) as source, item_no as neighbour, unnest(weights) as similarity
from equations;
