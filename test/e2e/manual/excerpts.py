"""Whether what a page shows is a part of the real thing."""

import re

NUMBER = r"\d+(?:\.\d+)?"
VALUE = r"%[\w#]+"


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def has_lines(real, shown, *, same_figures=True):
    """The lines follow each other, whatever their spacing. "..." stands for any text."""

    def pattern(line):
        parts = line.split("...")
        if same_figures:
            return ".*".join(map(re.escape, parts))
        return ".*".join(NUMBER.join(map(re.escape, re.split(NUMBER, part))) for part in parts)

    rows = ("(?:.*\n)*?" if line == "..." else pattern(line) + "\n" for line in lines_of(shown))
    return bool(re.search("(?m)^" + "".join(rows), "\n".join(lines_of(real)) + "\n"))


def plain_lines(stage):
    """A compiler's stage without types or comments, and with a fusion's operands used in it."""
    aliases, operands = {}, []
    for line in lines_of(stage):
        if line.startswith("^bb0") and operands:
            aliases = dict(zip(re.findall(VALUE, line), operands, strict=True))
            continue
        if line == "}":
            aliases = {}
        if line.startswith("func.func"):
            line = re.sub(r"\(.*\)", f"({', '.join(re.findall(VALUE, line))})", line)
        line = re.sub(r" : .*?( \{)?$", r"\1", line.partition(" # ")[0])
        line = line.replace("#weft.buffer", "")
        line = re.sub(VALUE, lambda value, known=aliases: known.get(value[0], value[0]), line)
        operands = re.findall(VALUE, line.partition("weft.fusion")[2])
        if several := re.match(r"(%\w+):(\d+)(?= = weft.fusion)", line):
            results = ", ".join(f"{several[1]}#{i}" for i in range(int(several[2])))
            line = results + line[several.end() :]
        yield line


def has_code(stage, shown):
    """The lines are among the stage's, in order, with each value under one name of their own.

    "..." stands for the rest of a line, and a line that starts so is a remark.
    """
    names = set()

    def pattern(part):
        if part == "...":
            return ".*"
        if not re.fullmatch(VALUE, part):
            return re.escape(part)
        name = f"value_{part[1:]}"
        if name in names:
            return rf"(?P={name})(?![\w#])"
        names.add(name)
        return rf"(?P<{name}>{VALUE})(?![\w#])"

    rows = [
        "".join(map(pattern, re.split(rf"({VALUE}|\.\.\.)", line))) + "\n"
        for line in lines_of(shown)
        if not line.startswith("...")
    ]
    return bool(re.search("(?m)^" + "(?:.*\n)*?".join(rows), "\n".join(plain_lines(stage)) + "\n"))
