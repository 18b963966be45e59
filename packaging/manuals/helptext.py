"""Reads `linefill --help` and each command's, the one source of the man pages and completions.

A help is paragraphs: the usage, prose, options and examples. An option's line is indented by two
spaces, and two more part it from its text. Examples stand under `Example:` or `Examples:`."""
import re
import subprocess
from dataclasses import dataclass, field

OPTION = re.compile(r"""\ \ (?:(?P<short>-\w),\ )?(?P<long>--[\w-]+)
                        (?:\[=(?P<optional>\S+)\]|\ (?P<value>\S+))?(?:\ \ +(?P<text>.*))?""", re.X)
LISTED = re.compile(r"[\w-]+(?:, [\w-]+)*,? or [\w-]+")


@dataclass
class Option:
    long: str
    short: str = ""
    value: str = ""  # what the help calls it
    optional: bool = False  # the value may be left out, and follows `=`
    text: str = ""

    def names(self) -> list[str]:
        return [self.short, self.long] if self.short else [self.long]

    def choices(self) -> list[str]:
        """The values that it takes, where the help has `a|b`, or opens with `a, b or c`."""
        if "|" in self.value:
            return self.value.split("|")
        clause = re.split(r"[;:]", re.sub(r" \(.*?\)", "", self.text))[0]
        return re.split(r",? or |, ", clause) if self.value and LISTED.fullmatch(clause) else []


@dataclass
class Help:
    name: str  # empty for linefill itself
    summary: str
    usage: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    commands: list["Help"] = field(default_factory=list)


def read_options(lines: list[str]) -> list[Option]:
    options: list[Option] = []
    for line in lines:
        if found := OPTION.fullmatch(line):
            part = found.groupdict("")
            options.append(Option(part["long"], part["short"], part["value"] or part["optional"],
                                  bool(part["optional"]), part["text"]))
        elif options and line.startswith("   "):
            options[-1].text = f"{options[-1].text} {line.strip()}".strip()
        else:
            raise ValueError(f"--help has a line that is not `  --option VALUE  text`: {line!r}")
    return options


def read_help(linefill: list[str], name: str = "", summary: str = "") -> Help:
    """The help of one command, or that of the program with every command's in it."""
    text = subprocess.run([*linefill, *name.split(), "--help"], check=True, text=True,
                          stdout=subprocess.PIPE).stdout
    page = Help(name, summary)
    for paragraph in text.strip().split("\n\n"):
        first, *rest = lines = paragraph.splitlines()
        if first.startswith("Usage: "):
            page.usage = [line[len("Usage: "):] for line in lines]
        elif first in ("Example:", "Examples:"):
            page.examples = [line[2:] for line in rest]
        elif first == "Commands:":
            page.commands = [read_help(linefill, *line.split(maxsplit=1)) for line in rest]
        elif first.startswith("  -"):
            page.options += read_options(lines)
        elif first.endswith(":") and rest and rest[0].startswith("  -"):
            page.options += read_options(rest)
        else:
            page.prose.append(paragraph)
    page.options.append(Option("--help", "-h", text="show the help"))
    if not name:
        page.options.append(Option("--version", text="show the version"))
    return page
