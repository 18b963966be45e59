"""generate.py FOLDER LINEFILL...: writes the man pages and completions of the program that the
words LINEFILL run, into FOLDER as they lie under share/."""
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from completion import bash_completion, zsh_completion
from helptext import read_help
from manpage import man_page, title_of


def main(folder: Path, linefill: list[str]) -> None:
    program = read_help(linefill, summary="find which loads wait for memory, and why")
    version = subprocess.check_output([*linefill, "--version"], text=True).strip()
    now = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    files = {f"man/man1/{title_of(page)}.1": man_page(page, version, time.strftime("%F", now))
             for page in (program, *program.commands)}
    files["bash-completion/completions/linefill"] = bash_completion(program)
    files["zsh/site-functions/_linefill"] = zsh_completion(program)

    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
