from app.core.log_tail import LogTail


def test_it_gives_what_is_new_and_starts_over_with_a_new_file(tmp_path):
    log = tmp_path / "engine.log"
    tail = LogTail(log)
    assert tail.read().text == ""
    log.write_bytes("né".encode()[:-1])
    assert tail.read() == ("n", True)
    log.write_bytes("née\n".encode())
    assert tail.read() == ("ée\n", False)
    log.rename(tmp_path / "previous.log")
    log.write_text("another life\n")
    assert tail.read() == ("another life\n", True)


def test_of_a_long_log_it_gives_the_last_whole_lines(tmp_path):
    log = tmp_path / "engine.log"
    log.write_text("".join(f"line {n}\n" for n in range(100_000)))
    lines = LogTail(log).read().text.splitlines()
    assert 1000 < len(lines) < 10_000
    assert lines == [f"line {n}" for n in range(100_000 - len(lines), 100_000)]
