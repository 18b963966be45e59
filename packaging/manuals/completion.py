"""Writes the tables of commands, options and values that follow the shells' own functions."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from helptext import Help, Option

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "data"


@dataclass
class Offer:
    """What may stand in one place of the command line."""
    kind: str = "words"  # or files, folders, command
    words: list[str] = field(default_factory=list)


def stems(folder: str) -> list[str]:
    return sorted(path.stem for path in (DATA / folder).glob("*.ini"))


def machines() -> Offer:
    return Offer("files", ["host", *stems("machines")])


def value_offer(option: Option) -> Offer:
    if option.long == "--machine":
        return machines()
    if option.long == "--cpu" or option.value == "CPU":
        return Offer(words=stems("events"))
    if option.value == "DIR":
        return Offer("folders")
    if re.search("FILE|TABLE|TRACE", option.value):
        return Offer("files")
    return Offer(words=option.choices())


def operand_offer(command: Help) -> Offer:
    usage = re.sub(r"-[\w-]+ \w+", "", " ".join(command.usage))
    if command.name == "machines":
        return machines()
    if re.search(r"CMD|COMMAND", usage):
        return Offer("command")
    return Offer("files" if re.search("FILE|TRACE|OLD", usage) else "words")


def bash_arms(command: Help) -> list[str]:
    def arm(pattern: str, offer: Offer) -> str:
        return f"    {pattern}) kind={offer.kind} offers={quote(' '.join(offer.words))} ;;"

    name = command.name
    options = [option.long for option in command.options]
    return [arm(f"{name}:", operand_offer(command)), arm(f"{name}:-", Offer(words=options))] + [
        arm(" | ".join(f"{name}:{each}{'=' * option.optional}" for each in option.names()),
            value_offer(option)) for option in command.options if option.value]


def bash_completion(program: Help) -> str:
    names = " ".join(command.name for command in program.commands)
    return "\n".join([
        (HERE / "linefill.bash").read_text(),
        "_linefill_table() {", "    case $1 in",
        f"    : | help:) kind=words offers='{names}' ;;",
        "    :-) kind=words offers='--help --version' ;;",
        *(arm for command in program.commands for arm in bash_arms(command)),
        "    *) return 1 ;;", "    esac", "}", ""])


def zsh_action(offer: Offer) -> str:
    words = " ".join(offer.words)
    if offer.kind == "files":
        return f" _linefill_names_or_files {words}"
    return "_files -/" if offer.kind == "folders" else f"({words})" if words else " "


def zsh_specs(command: Help) -> list[str]:
    specs = []
    for option in command.options:
        text = re.sub(r"([][\\:])", r"\\\1", option.text)
        value = f":{':' * option.optional}{option.value}:{zsh_action(value_offer(option))}"
        for name in option.names():
            joint = "=-" if option.optional else "=" if name == option.long else "+"
            specs.append(f"*{name}{joint}[{text}]{value}" if option.value else f"{name}[{text}]")
    offer = operand_offer(command)
    if offer.kind == "command":
        return [*specs, "(-)1:program:_linefill_program", "*::argument:_normal"]
    return [*specs, f"*:operand:{zsh_action(offer)}"] if offer.kind == "files" else specs


def zsh_completion(program: Help) -> str:
    def array(items: list[str]) -> str:
        return "(" + "".join(f"\n        {quote(item)}" for item in items) + ")"

    summaries = [f"{command.name}:{command.summary}" for command in program.commands]
    return "\n".join([
        (HERE / "linefill.zsh").read_text(),
        "_linefill_table() {", "    case $1 in", f"    ('') specs={array(summaries)} ;;",
        *(f"    ({command.name}) specs={array(zsh_specs(command))} ;;"
          for command in program.commands),
        "    esac", "}", "", '_linefill "$@"', ""])
