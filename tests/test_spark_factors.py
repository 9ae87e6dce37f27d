"""Spark gives numpy's factors."""

from pathlib import Path

import numpy as np
import pytest
from spark_support import needs_spark
from support import write_pairs
from test_factors import ITEMS, chances, matrix, scores_of, write_model

pytestmark = needs_spark


def test_taste_equals_numpy(spark):
    write_model()
    spark.load(Path(write_pairs("pairs.csv", np.argwhere(matrix()))).absolute())
    found = spark.recommend("model.json", 7, n=ITEMS)
    assert scores_of(found) == pytest.approx(chances(np.flatnonzero(matrix()[7])))
