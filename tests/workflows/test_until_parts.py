"""Reading a check's output, knowing its files, tracing a failure, and guessing the command."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.workflows.until.check import Verdict
from app.workflows.until.protection import Protection
from app.workflows.until.report import Tried
from app.workflows.until.suspects import find_suspects
from app.workflows.until.usual import usual_test_command


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return list(files)


def failing(output):
    return Verdict(1, output, 0.1)


@pytest.mark.parametrize(
    ("output", "failed", "passed"),
    [
        ("FAILED t.py::a\n2 failed, 5 passed, 1 error in 0.12s", 3, 5),
        ("Ran 7 tests in 0.001s\n\nFAILED (failures=2, errors=1, skipped=1)", 3, 3),
        ("test result: ok. 4 passed; 0 failed\ntest result: FAILED. 1 passed; 2 failed; 0 ignored", 2, 5),
        ("Test Suites: 1 failed, 1 total\nTests:       2 failed, 3 passed, 5 total", 2, 3),
        ("# tests 3\n# pass 2\n# fail 1", 1, 2),
        ("  6 passing (9ms)\n  1 failing", 1, 6),
        ("--- FAIL: TestA (0.00s)\n--- FAIL: TestB (0.00s)\nFAIL", 2, None),
        ("AssertionError", 0, None),
    ],
)
def test_the_tally_of_each_runner_is_read(output, failed, passed):
    assert (failing(output).failed, failing(output).passed) == (failed, passed)


def test_tests_that_no_longer_load_are_no_improvement():
    before = failing("5 failed, 2 passed in 1s")
    assert failing("4 failed, 3 passed in 1s").improves_on(before)
    assert not failing("1 error in 0.1s").improves_on(before)
    assert not Verdict(None, "3 passed", 9).improves_on(before)


def test_the_essence_is_the_first_failure():
    output = (
        "FF [100%]\n=== FAILURES ===\n____ test_a ____\n\n>   assert f(1) == 2\n           ^^^^\nE   no\n"
        "____ test_b ____\nE   other\n===== short test summary info =====\n2 failed"
    )
    assert failing(output).essence() == ">   assert f(1) == 2\nE   no"


@given(st.text("0123456789 \n_=^#failedpsRn,:", max_size=200), st.text(max_size=60))
def test_any_output_and_any_command_can_be_read(output, command):
    verdict = failing(output)
    assert verdict.failed >= 0 and not verdict.improves_on(verdict)
    assert len(verdict.essence()) <= len(verdict.describe())
    assert Protection(command, ["a.py", "b.py", "tests/test_a.py"]).covers("tests/test_a.py")


NAMES = [
    *("verify.py", "app/main.py", "app/contest.py", "app/latest.js", "app/main.test.ts", "main.c"),
    *("tests/data/in.json", "pkg/sum_test.go", "src/SumTest.java", "package.json", "Makefile", "sub/go.sh"),
]
ALWAYS = {"app/main.test.ts", "tests/data/in.json", "pkg/sum_test.go", "src/SumTest.java"}


@pytest.mark.parametrize(
    ("command", "also"),
    [
        ("python -u ./verify.py app/main.py", {"verify.py"}),
        ("DEBUG=1 .venv/bin/python -m verify", {"verify.py"}),
        ("cd sub && ./go.sh", {"sub/go.sh"}),
        ("gcc main.c && ./a.out", set()),
        ("npm test", {"package.json"}),
        ("make check", {"Makefile"}),
    ],
)
def test_what_the_command_runs_is_protected_and_what_it_examines_is_not(command, also):
    protection = Protection(command, NAMES)
    assert set(filter(protection.covers, NAMES)) == ALWAYS | also
    assert protection.covers("app/conftest.py") and not protection.covers("tests/test_new.py")


def test_a_script_that_is_the_whole_project_may_be_mended():
    assert not Protection("python tool.py", ["tool.py", "README.md"]).covers("tool.py")


SHOP = {
    "shop/cart.py": "from shop.tax import levy\n\nclass Cart:\n    def total(self):\n        return levy(3)\n",
    "shop/tax.py": "\ufeffdef levy(x):\r\n    return x / 0\r\n\r\ndef check():\r\n    return 1\r\n",
    "web/view.js": "function show(a) {\n  return pad(a);\n}\nfunction pad(a) {\n  return a.b.c;\n}\n",
    "tests/test_cart.py": "def test_total():\n    cart = make()\n    assert cart.total() == 4\n",
}


@pytest.mark.parametrize(
    ("task", "output", "names"),
    [
        ("the check fails, fix it", "tests/test_cart.py:3: AssertionError", ["Cart.total", "levy"]),
        (
            "fix it",
            'File "shop/cart.py", line 5, in total\nFile "shop/tax.py", line 2',
            ["levy", "Cart.total"],
        ),
        ("fix it", "at pad (web/view.js:5:12)\nat show (web/view.js:2:10)", ["pad", "show"]),
        ("`levy` is wrong", "tests/test_cart.py:3: AssertionError", ["levy", "Cart.total"]),
    ],
)
def test_a_failure_is_traced_across_files(project, task, output, names):
    files = lay_out(project, SHOP)
    suspects = find_suspects(project, files, Protection("pytest", files).covers, task, output)
    assert [each.name for each in suspects] == names


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        (
            {"package.json": "\ufeff" + json.dumps({"scripts": {"test": "jest"}}), "yarn.lock": ""},
            "yarn test",
        ),
        ({"package.json": "[]", "Cargo.toml": ""}, "cargo test"),
        ({"Makefile": "all: x\r\ntest: all\r\n\t./x\r\n", "go.mod": ""}, "make test"),
        ({"tests/test_a.py": "", ".venv/bin/python": ""}, ".venv/bin/python -m pytest -q"),
        ({"tests/test_a.py": "import unittest"}, " -m unittest discover -s tests"),
    ],
)
def test_the_usual_command_is_found(project, files, ending):
    lay_out(project, files)
    assert usual_test_command(project).endswith(ending)


def test_the_placeholder_that_npm_writes_is_no_test_command(project):
    lay_out(project, {"package.json": json.dumps({"scripts": {"test": 'echo "Error: no test specified"'}})})
    assert usual_test_command(project) is None


def test_an_attempt_is_summed_up_by_its_error_and_not_by_what_node_prints_after_it():
    output = "AssertionError [ERR_ASSERTION]: -1 == 3\n    at test.js:1 {\n  actual: -1\n}\n\nNode.js v20.1.0"
    assert Tried("", Verdict(1, output, 0)).outcome == "AssertionError [ERR_ASSERTION]: -1 == 3"
