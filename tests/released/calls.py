"""What a program written against each release may do: commands, and Python expressions.

Each story starts in a folder of inputs.py, with `db` connected to cfsql.duckdb there. Files named
out.* are part of a call's outcome. A call that ends in `# any rows` is held to its columns only.
"""

from released import calls_458980a, calls_d4f56bd

# The oldest is first. A later release's calls use what that release added.
RELEASES = {"d4f56bd": calls_d4f56bd.STORIES, "458980a": calls_458980a.STORIES}
