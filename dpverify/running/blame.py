"""Tells the user's code from ours and from libraries, and names the line behind a failure."""

from __future__ import annotations

import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from dpverify.errors import MechanismError
from dpverify.position import Position

PACKAGE = Path(__file__).parents[1]
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
LIBRARIES = (STANDARD_LIBRARY, *map(Path, [*site.getsitepackages(), site.getusersitepackages()]))
MAX_MESSAGE = 400
_GALLERY = f"{PACKAGE / 'mechanisms'}/"
_NOT_USERS = ("<frozen", *(f"{folder}/" for folder in (PACKAGE, *LIBRARIES)))


@dataclass(frozen=True)
class Failure:
    """Why a piece of work gave no answer."""

    message: str
    position: Position | None = None  # the user's line that was running, if one was
    timed_out: bool = False
    is_users: bool = False  # an engine has found the mechanism at fault, and said how


def is_users_file(file: str) -> bool:
    path = f"{file}/"  # it may be a package's folder
    return path.startswith(_GALLERY) or not path.startswith(_NOT_USERS)


def users_modules() -> dict[str, ModuleType]:
    return {
        name: module
        for name, module in [*sys.modules.items()]
        if type(module) is ModuleType
        and isinstance(file := vars(module).get("__file__"), str)
        and is_users_file(file)
    }


def users_line(stack: Iterable[Position]) -> Position | None:
    """The first line that is the user's, of a stack that starts at its innermost call."""
    # "<string>" is code that a library has generated, such as the methods of a dataclass.
    return next((at for at in stack if at.file != "<string>" and is_users_file(at.file)), None)


def failure_from(error: BaseException) -> Failure:
    calls = traceback.walk_tb(error.__traceback__)
    stack = [Position(frame.f_code.co_filename, line) for frame, line in calls][::-1]
    position = users_line(stack)
    match error:
        case MechanismError():
            return Failure(_short(str(error)), error.position or position, is_users=True)
        case SyntaxError(filename=str(file), lineno=line) if Path(file).is_file():
            return Failure(f"{type(error).__name__}: {error.msg}", Position(file, line or 1))
        case MemoryError():
            return Failure("ran out of memory (the cap is --memory)", position)
        case SystemExit():
            return Failure(_short(f"called sys.exit({error.code!r})"), position)
    message = _short(traceback.format_exception_only(error)[0])
    if position is None and stack:
        message += f" (in {Path(stack[0].file).name}, line {stack[0].line})"
    return Failure(message, position)


def _short(message: str) -> str:
    line = " ".join(message.split())
    return line if len(line) <= MAX_MESSAGE else f"{line[:MAX_MESSAGE]}..."
