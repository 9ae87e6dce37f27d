"""The second stage: columns get roles, by their names and by the values of the first rows."""
