-- Prepares the duckdb shell to `.read` the other files. cfsql sets the same variables itself.
-- Output: cf, an in-memory database for working tables, and every parameter at its default.
attach if not exists ':memory:' as cf (read_write); -- noqa: PRS

set variable side = 'item';
set variable k = 80;
set variable found_k = 80;
set variable n = 10;
set variable similarity = 'cosine';
set variable alpha = 0.5;
set variable beta = 0.5;
set variable gamma = 0.0;
set variable shrink = 0.0;
set variable min_support = 1;
set variable max_degree = null;
set variable normalize = false;
set variable power = 1.0;
set variable novelty = 0.0;

set variable everyone = true;
set variable include_seen = false;
set variable restricted = false;
set variable fallback = false;

set variable split = 'random';
set variable fraction = 0.2;
set variable seed = 0;
set variable fold = 0;
set variable folds = 1;
set variable part = 0;
set variable part_size = 1;
set variable run = 0;
set variable model = 'itemcf';
set variable shown_k = 80;
set variable versus = null;

-- One batch that holds every node.
set variable first = 0;
set variable last = 2147483647;
