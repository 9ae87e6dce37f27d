"""The commands. Each reads its options and calls one method of the API."""

from cfsql.cli.app import app
from cfsql.cli.commands import data, erasure, evaluation, lists, publishing, tuning

__all__ = ["app", "data", "erasure", "evaluation", "lists", "publishing", "tuning"]
