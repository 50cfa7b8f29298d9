import pytest


def pytest_itemcollected(item):
    # Only a test's first such mark counts.
    item.add_marker(
        pytest.mark.qt_log_ignore("This plugin does not support (raise|propagateSizeHints)"), False
    )
