"""config.yaml, written from the settings' own defaults and docstrings."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise

import yaml

from heschl.settings.base import Section
from heschl.settings.root import Settings

HEADER = """\
# Every setting of heschl, at its default. A config.yaml in the working directory overrides these
# key by key, so it needs only the keys that you change. Paths are relative to that directory.
"""


def _comments(section: Section) -> dict[str, str]:
    body = ast.parse(inspect.getsource(type(section))).body[0].body  # type: ignore[attr-defined]
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _lines(section: Section, indent: str) -> Iterator[str]:
    comments = _comments(section)
    for key, plain in section.model_dump(mode="json", warnings=False).items():
        if not indent:
            yield ""
        yield f"{indent}# {comments[key]}"
        if isinstance(value := getattr(section, key), Section):
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        else:
            text = yaml.safe_dump([plain], default_flow_style=True, width=200).strip()[1:-1]
            yield f"{indent}{key}: {'' if plain is None else text}".rstrip()


def config_template() -> str:
    return HEADER + "\n".join(_lines(Settings(), "")) + "\n"
