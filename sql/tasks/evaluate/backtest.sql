-- The answer of a backtest.
-- Input:  figures (from in_period.sql)
-- Output: figures, without their place
-- Order:  the whole, then each period; by run within each
select * exclude (place)
from figures
order by place, run;
