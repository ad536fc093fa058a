import pytest

from wearaudit import InputError
from wearaudit.parallel import run_all, run_tasks


def failing(*errors):
    left = list(errors)

    def task():
        if left:
            raise left.pop()
        return "done"

    return task


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failure_is_kept_and_never_tried_again(jobs):
    tasks = {"once": failing(ImportError()), "sound": failing(), "input": failing(InputError())}
    results = run_tasks("", tasks, jobs, None)
    assert [(key, type(result)) for key, result in results.items()] == [
        ("once", ImportError),
        ("sound", str),
        ("input", InputError),
    ]


def test_progress_counts_up_and_the_first_error_is_raised():
    calls = []
    with pytest.raises(InputError, match="first"):
        run_all(
            "work",
            [failing(), failing(InputError("first")), failing(InputError())],
            1,
            lambda *call: calls.append(call),
        )
    assert calls == [("work", done, 3) for done in range(4)]
