"""Replays recorded output and compares the final screens: python benchmarks/terminal.py --cases FOLDER

NAME.bytes holds what a program wrote. NAME.json holds `columns`, `rows`, and the `screen` as a list of rows.
"""

import argparse
import json
import time
import unicodedata
from itertools import zip_longest
from pathlib import Path

from app.ui.terminal.emulator.history import History
from app.ui.terminal.emulator.parser import Parser
from app.ui.terminal.emulator.screen import Screen

READ_SIZE = 4096


def comparable(rows: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", row).rstrip() for row in rows]


def wrong_rows(recording: Path) -> list[int]:
    """Counted from 1."""
    case = json.loads(recording.with_suffix(".json").read_bytes())
    screen = Screen(case["columns"], case["rows"], History(5000), lambda _: None)
    parser, data = Parser(screen), recording.read_bytes()
    for start in range(0, len(data), READ_SIZE):
        parser.feed(data[start : start + READ_SIZE])
    pairs = zip_longest(comparable(screen.display), comparable(case["screen"]), fillvalue="")
    return [number for number, (shown, expected) in enumerate(pairs, 1) if shown != expected]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--cases", type=Path, required=True, metavar="FOLDER")
    folder = options.parse_args().cases
    recordings = sorted(folder.glob("*.bytes"))
    if not recordings:
        options.error(f"{folder} holds no NAME.bytes file")
    failed, start = [], time.thread_time()
    print(f"{'recording':44}{'bytes':>9}  result")
    for recording in recordings:
        try:
            wrong = wrong_rows(recording)
        except (OSError, ValueError, KeyError) as error:
            options.error(f"cannot use {recording.with_suffix('.json')}: {error!r}")
        result = f"rows {', '.join(map(str, wrong))} differ" if wrong else "same"
        print(f"{recording.stem:44}{recording.stat().st_size:>9}  {result}")
        if wrong:
            failed.append(recording.stem)
    speed = sum(each.stat().st_size for each in recordings) / 1e6 / max(time.thread_time() - start, 1e-6)
    summary = {"passed": len(recordings) - len(failed), "total": len(recordings), "failed": failed}
    print(json.dumps(summary | {"megabytes_per_cpu_second": round(speed, 2)}))


if __name__ == "__main__":
    main()
