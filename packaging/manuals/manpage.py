"""Sets a help as a man page."""
import re

from helptext import Help, Option

# What only the page of the program itself says.
REFERENCE = {
    "EXIT STATUS": {
        "0": "Success.",
        "1, 2, 3": "A failure, bad usage, and a regression that diff found.",
        "125, 126, 127": "A command that runs a program ends as that program did, with the same "
                         "status or signal. These are its own: linefill failed, the program "
                         "cannot be run, and it was not found.",
    },
    "ENVIRONMENT": {
        "COLUMNS": "The width of text reports.",
        "NO_COLOR": "Turns colour off.",
        "LINEFILL_VALGRIND_LOG": "A file in which run keeps Valgrind's messages.",
        "QEMU_CPU, QEMU_LD_PREFIX": "The CPU that QEMU emulates, and the default of --sysroot.",
    },
    "FILES": {
        "linefill.PID.db": "A profile. Given none, a command reads the newest in the folder.",
        "~/.config/linefill/": "The machine files that probe saves. XDG_CONFIG_HOME moves it.",
        "PREFIX/share/linefill/": "The machine presets and the event dictionary.",
        "PREFIX/share/doc/linefill/": "The manual, and example programs.",
    },
}
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti"})


def plain(text: str) -> str:
    """Text that roff takes as it is, so that what is copied from the page can be typed."""
    return re.sub(r"^\.", r"\\&.", text.translate(ESCAPES), flags=re.M)


def marked(text: str) -> str:
    """The same, with `code` in bold."""
    return re.sub(r"\\\(ga(.+?)\\\(ga", r"\\fB\1\\fR", plain(text), flags=re.S)


def verbatim(lines: list[str]) -> list[str]:
    return [".nf", *map(plain, lines), ".fi"]


def entry(tag: str, text: str) -> list[str]:
    return [".TP", tag, marked(text) if text else r"\&"]


def option_entry(option: Option) -> list[str]:
    names = ", ".join(rf"\fB{plain(name)}\fR" for name in option.names())
    value = rf"\fI{plain(option.value)}\fR"
    return entry(names + (f"[={value}]" if option.optional else f" {value}" * bool(option.value)),
                 option.text)


def description(page: Help) -> list[str]:
    lines: list[str] = []
    for paragraph in page.prose:
        is_table = "\n  " in f"\n{paragraph}"
        lines += [".PP", *(verbatim(paragraph.splitlines()) if is_table else [marked(paragraph)])]
    return lines[1:]


def title_of(page: Help) -> str:
    return f"linefill-{page.name}" if page.name else "linefill"


def man_page(page: Help, version: str, date: str) -> str:
    sections = {
        "NAME": [rf"{plain(title_of(page))} \- {plain(page.summary)}"],
        "SYNOPSIS": verbatim(page.usage),
        "DESCRIPTION": description(page),
        "COMMANDS": [line for command in page.commands
                     for line in entry(rf"\fB{plain(title_of(command))}\fR(1)", command.summary)],
        "OPTIONS": [line for option in page.options for line in option_entry(option)],
    }
    for heading, entries in ({} if page.name else REFERENCE).items():
        sections[heading] = [line for tag, text in entries.items()
                             for line in entry(rf"\fB{plain(tag)}\fR", text)]
    sections["EXAMPLES"] = verbatim(page.examples)
    sections["SEE ALSO"] = [r"\fBlinefill\fR(1)" if page.name else
                            r"\fBperf\fR(1), \fBvalgrind\fR(1)"]
    lines = [f'.TH {title_of(page).upper()} 1 {date} "{version}" "linefill manual"', ".nh", ".ad l"]
    for heading, body in sections.items():
        lines += [f".SH {heading}", *body] if body else []
    return "\n".join(lines) + "\n"
