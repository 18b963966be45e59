"""What every command has in common."""
import re


def test_version(linefill):
    assert re.fullmatch(r"linefill \d+\.\d+\.\d+\n", linefill("--version").stdout)


def test_unknown_command_is_bad_usage(linefill):
    assert "'frobnicate' is not a command" in linefill("frobnicate", status=2).stderr
