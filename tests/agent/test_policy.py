import shlex
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.agent.commands import hazards
from app.agent.commands.parts import split
from app.agent.policy import Policy
from app.agent.tool import Effects, Host
from app.host.permissions import Permissions
from app.host.shell import Shell
from app.workspace.workspace import Workspace


class Confined(Shell):
    weakness = None


@pytest.fixture
def policy(folders, project):
    (project / "sub").mkdir()
    for name in (".env", "sub/server.key", ".env.example"):
        (project / name).write_text("KEY=hush")
    (project / "innocent").symlink_to(".env")
    return Policy(Workspace(project), "auto", Confined(project), Permissions(folders, project), folders.home)


def asks(policy, command):
    return policy.judge(Effects(command=command)).objection


def always(policy, command):
    rules = policy.judge(Effects(command=command)).rules
    policy.permissions.add(*rules)
    return [rule.text for rule in rules]


RUNS = [
    "pytest -q 2>&1 | tail -5",
    "git status && git diff -- rm && git log --grep push",
    "cd sub && FOO=1 npm test > out.txt",
    "echo 'rm -rf x' \"\\`rm x\\`\" # rm y",
    "grep -rn rm .; command -v rm",
    "cat > notes.md <<'EOF'\nuse `rm` and $(rm x)\nEOF",
    "cat <<EOF\n$(date)\nEOF",
    "for f in *.py; do python -m py_compile $f; done",
    "bash -ec 'make test'; bash build.sh; source .venv/bin/activate",
    "find . -name '*.py' | xargs -n 1 wc -l",
    "[ -f .env ] && echo .env >> .gitignore; cat .env.example",
    "node -e 'console.log(process.env, event.key)'",
    "grep -n '\\.env' .gitignore; git check-ignore .env; grep -r x . --exclude=.env",
    "sleep 9 & kill %1; sleep 9 & kill -9 $!",
    "pytest \\\n  -q",
    "",
]
ASKS = [
    *(
        "rm x",
        "/bin/rm x",
        "\\rm x",
        "'r'm x",
        "r\\\nm x",
        "$'\\x72m' x",
        "{rm,x}",
        "/bin/r? x",
        "a=rm; $a x",
    ),
    *(
        "ls; rm x",
        "ls\nrm x",
        "ls || rm x &",
        "(rm x)",
        "if true; then rm x; fi",
        "f() { rm x; }; f",
        "! rm x",
    ),
    *("echo $(rm x)", 'echo "`rm x`"', "cat <(rm x)", "A=$(rm x) ls", "ls > $(rm x)", "echo ${a:-`rm x`}"),
    *(
        "cat <<EOF\n`rm x`\nEOF",
        "cat <<EOF\n$(rm x)\nEOF",
        "cat <<EOF && rm x\na\nEOF",
        "echo `echo \\`rm x\\``",
    ),
    *(
        "env -u A B='c d' rm x",
        "env -S 'rm x'",
        "timeout -s KILL 5 nice -n 3 rm x",
        "time rm x",
        "uv run rm x",
    ),
    *("ls | xargs -I {} rm {}", "find . -exec rm {} \\;", "find . -delete", "sudo ls", "watch 'rm x'"),
    *("sh -c 'rm x'", "bash -o pipefail -lc 'ls; rm x'", "eval 'rm x'", "trap 'rm x' EXIT", "echo ls | sh"),
    *("git -C . clean -fd", "git >/dev/null reset --hard", "git branch -D old", "git push", "npm publish"),
    *("cat .env", "cat < .env", "cat .en*", "cat innocent", "cd sub; base64 server.key", "echo $(<.env)"),
    *("grep KEY .env", "grep -eKEY .env", "grep -f .env a", "grep --regexp=KEY .env", "kill %1 1"),
    *("python -c \"print(open('.env').read())\"", "sh -c 'cat .env'", "echo A=1 > .env", "x --env-file=.env"),
    *("mkdir .maxwell", "echo x > .git/config", "echo 'unclosed", "ls\n\\rm x"),
]


@pytest.mark.parametrize("command", RUNS)
def test_what_is_harmless_runs_in_the_sandbox(policy, command):
    assert asks(policy, command) is None


@pytest.mark.parametrize("command", ASKS)
def test_what_destroys_or_reads_secrets_asks_however_it_is_written(policy, command):
    assert asks(policy, command)


def test_c23_a_rule_covers_one_exact_sub_command(policy):
    assert always(policy, "git status && rm -r tmp") == ["rm -r tmp"]
    assert asks(policy, "rm -r tmp; pytest") is None
    for other in ("rm -r src", "rm -r tmp src", "rm -r tmp && rm x", "cd sub && rm -r tmp", "sudo rm -r tmp"):
        assert asks(policy, other), other


@pytest.mark.parametrize(
    "command",
    ["rm $X", "rm $(ls)", "ls | xargs rm", "cd $X; rm a", "git push", "rm a; npm publish", "rm a > $X"],
)
def test_no_rule_is_offered_for_what_varies_or_lasts(policy, command):
    assert asks(policy, command) and always(policy, command) == []


def test_with_no_sandbox_each_sub_command_needs_its_rule(policy, project):
    policy = replace(policy, shell=Shell(project))
    assert "full rights" in asks(policy, "ls")
    assert always(policy, "git status && ls | wc -l 2>&1") == ["git status", "ls", "wc -l 2>&1"]
    assert asks(policy, "ls; git status") is None
    for other in (
        *("ls > ~/f", "{ ls; } > f", "ls | ls > f", "PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "> f"),
        *("ls $(id)", "for PATH in .; do ls; done", "ls; ((PATH=1)); ls", "ls() { ls; }", "ls <<E >f\nE"),
    ):
        assert asks(policy, other), other


def test_a_public_host_can_be_remembered_and_a_private_one_cannot(policy):
    public, private = (
        Effects(hosts=(Host("example.org"),)),
        Effects(hosts=(Host("example.org", private=True),)),
    )
    policy.permissions.add(*policy.judge(public).rules)
    assert policy.judge(public).objection is None
    assert policy.judge(replace(public, lasting="This pushes.")).objection == "This pushes."
    assert policy.judge(Effects(hosts=(Host("example.org"), Host("example.org:81")))).objection
    assert policy.judge(private).objection and policy.judge(private).rules == ()


WRAPPINGS = [
    *(lambda c, t=t: t.replace("@", c) for t in ("ls && @", "@ | cat", "( @ )", "{ @; }", 'echo "$( @ )"')),
    *(lambda c, t=t: f"{t} {shlex.quote(c)}" for t in ("sh -c", "env A=1 bash -ec", "xargs sh -c", "eval")),
]


@given(st.lists(st.sampled_from(WRAPPINGS), max_size=5))
def test_no_nesting_hides_a_deletion(wrappings):
    command = "rm -r tmp"
    for wrap in wrappings:
        command = wrap(command)
    assert any(map(hazards.destructive, split(command)))


PIECES = [*"'\"`\\$(){}<>|&;#=*~[]\n \0é", "<<E", "E", "sh -c ", "env ", "cd ", "rm", "x", "\ud800"]


def test_any_text_gets_a_verdict(policy):
    @given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
    def check(command):
        verdict = policy.judge(Effects(command=command))
        assert verdict.objection or not verdict.rules

    check()
    assert "cannot be read" in asks(policy, "echo " + "x" * 200_000)
    assert asks(policy, "env " * 3000 + "rm x") and asks(policy, "$(" * 3000 + "rm x" + ")" * 3000)
