-- The runs, each to be compared with another entrant's run of the same length and segment.
-- Input:  run_metrics; $entrants (how many there are), $against (one of them, from 0)
-- Output: run_metrics
select * replace (nullif(run - run % $entrants + $against, run) as versus)
from run_metrics;
