"""`cfsql serve`: the lists, the events and the console over HTTP."""
