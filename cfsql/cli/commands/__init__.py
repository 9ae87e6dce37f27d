"""The commands. Each reads its options and calls one method of the API."""

from cfsql.cli.app import app
from cfsql.cli.commands import data, evaluation, lists, publishing, tuning

__all__ = ["app", "data", "evaluation", "lists", "publishing", "tuning"]
