import ast
from pathlib import Path

from threadpoolctl import threadpool_info, threadpool_limits

import wearaudit
from wearaudit.data.threads import one_blas_thread


def threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_limit_holds_until_its_last_user_leaves():
    with one_blas_thread():
        pass
    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def late_imports(node, inside=False):
    """The lines of imports inside functions that do not hold the lock."""
    if isinstance(node, ast.With) and ast.unparse(node.items[0]) == "import_lock()":
        return []
    if inside and isinstance(node, ast.Import | ast.ImportFrom):
        return [node.lineno]
    inside = inside or isinstance(node, ast.FunctionDef)
    return [line for child in ast.iter_child_nodes(node) for line in late_imports(child, inside)]


def test_code_that_tasks_run_imports_under_the_lock():
    assert late_imports(ast.parse("import a\ndef f():\n import b\n with import_lock():\n  import c")) == [3]
    root = Path(wearaudit.__file__).parent
    packages = ["attacks", "protections", "risk", "samples", "scenarios", "signals", "utility"]
    unlocked = [
        f"{path.relative_to(root)}:{line}"
        for package in packages
        for path in (root / package).rglob("*.py")
        for line in late_imports(ast.parse(path.read_text(encoding="utf-8")))
    ]
    assert not unlocked
