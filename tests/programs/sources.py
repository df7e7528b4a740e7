"""Makes functions from text, with source that the front end can find."""

import itertools
import linecache
import textwrap

PRELUDE = """
import dataclasses, enum, functools, hashlib, math, operator, typing, zlib
import dpverify as dp
"""
_numbers = itertools.count()


def define(text, name="f"):
    """The function `name` of a new module, whose first line is the first of `text`."""
    text = textwrap.dedent(text).lstrip("\n")
    file = f"<program {next(_numbers)}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    module = {"__name__": __name__}
    exec(PRELUDE, module)
    exec(compile(text, file, "exec"), module)
    return module[name]
