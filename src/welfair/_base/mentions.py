"""Mention an argument in a message, and leave its spelling to whoever shows the message.

>>> message = f"Add {arg('min_group', 10)} or {arg('fill', True)}."
>>> spell(message, as_flag)
'Add --min-group 10 or --fill.'
>>> spell(message, as_keyword)
'Add min_group=10 or fill=True.'
"""

import json
import re
import shlex
from collections.abc import Callable

Spelling = Callable[[str, str], str]  # from an argument's name, and its value in Python or ""

# Unicode keeps these three for a program's own use, so no user's text is taken for a mention.
_START, _VALUE, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_MENTION = re.compile(rf"{_START}(\w+){_VALUE}(.*?){_END}", re.DOTALL)


def arg(name: str, value: object = None) -> str:
    """The argument, with an example of its value if one is given."""
    literal = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
    return f"{_START}{name}{_VALUE}{'' if value is None else literal}{_END}"


def spell(message: str, spelling: Spelling) -> str:
    return _MENTION.sub(lambda mention: spelling(mention[1], mention[2]), message)


def first_mentioned(message: str) -> str | None:
    mention = _MENTION.search(message)
    return mention[1] if mention else None


def as_keyword(name: str, value: str) -> str:
    return f"{name}={value}" if value else f"`{name}`"


def as_flag(name: str, value: str) -> str:
    flag = "--" + name.replace("_", "-")
    if value in ("", "True"):
        return flag
    text = json.loads(value) if value.startswith('"') and value.endswith('"') else value
    if re.fullmatch(r"\w[\w:%.,-]*", text):
        return f"{flag} {text}"
    typed = shlex.quote(text) if re.search(r'["$`\\]|![^=]', text) else value  # so that it can be pasted
    return f"{flag}{'=' if text.startswith('-') else ' '}{typed}"
