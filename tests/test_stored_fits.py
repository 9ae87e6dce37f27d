"""What `info` says of a fit is what commands do with it."""

import pytest

from cfsql.engine import sqlfiles


@pytest.fixture
def edit_sql(monkeypatch):
    """Changes a SQL file, as an upgrade would."""
    read = sqlfiles.read

    def edit(old, new):
        assert old in read("parts/kernel/overlaps")
        edited = {"parts/kernel/overlaps": read("parts/kernel/overlaps").replace(old, new)}
        monkeypatch.setattr(sqlfiles, "read", lambda name: edited.get(name) or read(name))
        sqlfiles.query.cache_clear()

    yield edit
    sqlfiles.query.cache_clear()


def test_only_a_change_of_the_sql_itself_outdates_a_fit(shop, recorder, edit_sql):
    shop.fit("itemcf")
    for new, is_outdated in (("count( * )\n  -- a comment\n", False), ("count(*) + 0", True)):
        edit_sql("count(*)", new)
        recorder.files.clear()
        shop.recommend("itemcf", 1)
        assert ("parts/kernel/neighbours" in recorder.files) == is_outdated
        assert ("outdated" in dict(shop.info().values)["fitted models"]) == is_outdated


@pytest.mark.slow
def test_a_copy_of_the_tuned_model_keeps_its_check_for_leaks(shop, recorder):
    def is_warned(**split):
        recorder.notes.clear()
        shop.evaluate("kept", **split)
        return any("may have seen these test pairs" in note for note in recorder.notes)

    shop.tune()
    shop.fit("tuned", as_="kept")
    shop.sql("delete from cfsql_meta where name = 'tuned'", write=True)  # as a later tune would
    assert (is_warned(), is_warned(seed=7)) == (False, True)
    shop.forget("1")  # which fits it again
    assert is_warned(seed=7)
