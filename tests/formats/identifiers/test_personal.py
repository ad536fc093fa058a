from unittest import mock

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.formats.identifiers import personal


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(0, 12)), min_size=1, max_size=8))
def test_the_quick_look_dismisses_no_column_whose_values_stay_with_people(people):
    values = [np.append(np.arange(usual) % 3, 10 + np.arange(strays)) for usual, strays in people]
    person = np.repeat(np.arange(len(people)), [len(own) for own in values])
    pairs = pl.DataFrame({"person": person, "value": np.concatenate(values)})
    quick = personal._usual(pairs)
    with mock.patch.object(personal, "_vary_widely", return_value=False):
        assert (personal._usual(pairs) is None) == (quick is None)
