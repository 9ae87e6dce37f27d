-- The rows of one period of a backtest, or of the whole, with its name and its place among them.
-- Input:  figures; $period, $place
-- Output: figures, with the columns period and place
select
    *,
    $period as period,
    cast($place as integer) as place
from figures;
