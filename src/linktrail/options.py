"""How an option is declared, checked, offered as a keyword and shown as a flag. settings.py has the options."""

import inspect
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, wraps
from os import PathLike
from pathlib import PurePath
from typing import Any, Concatenate, ParamSpec, TypeVar, dataclass_transform

from linktrail import validators
from linktrail.errors import InputError
from linktrail.validators import Validator

StrPath = str | PathLike[str]
T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")
P = ParamSpec("P")


@dataclass(frozen=True)
class Option:
    help: str  # without it, only the library has the option
    metavar: str = ""
    validate: Validator = validators.text
    short: str = ""
    shown_default: str = ""
    is_flag: bool = False
    is_path: bool = False
    repeats: bool = False
    bare: str = ""  # the value that the flag stands for, where its own may be left out
    redact: Callable[[Any], Any] | None = None  # takes the secrets out of a value


def option(default: T, help: str, metavar: str = "", validate: Validator = validators.text, **more: Any) -> T:
    declared = Option(help, metavar, validate, **more)
    return field(default=default, metadata={"option": declared})


def flag(help: str) -> bool:
    return option(False, help, validate=validators.boolean, is_flag=True)


def path_option(default: T, help: str, metavar: str = "FILE", **more: Any) -> T:
    return option(default, help, metavar, validators.path, is_path=True, **more)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Declared:
    name: str
    default: Any
    option: Option

    def checked(self, given: Any) -> Any:
        if given is None and self.default is None:
            return None
        if not self.option.repeats:
            return self._checked_item(given)
        if given is None:
            return ()
        if isinstance(given, Mapping):
            given = [f"{name}={value}" for name, value in given.items()]
        is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
        return tuple(map(self._checked_item, [given] if is_one else given))

    def _checked_item(self, given: Any) -> Any:
        try:
            return self.option.validate(given)
        except TypeError as wanted:
            raise TypeError(f"`{self.name}` takes {wanted}, not {type(given).__name__}.") from None
        except ValueError as wanted:
            shown = "what was given" if self.option.redact else repr(given)
            raise InputError(f"{flag_name(self.name)} takes {wanted}, not {shown}.") from None

    def published(self, value: Any) -> Any:
        if not (redact := self.option.redact) or value is None:
            return value
        return tuple(map(redact, value)) if self.option.repeats else redact(value)


def declared(kind: type) -> list[Declared]:
    """A class's own options come before those that it inherits."""
    return _declared(kind)


@cache
def _declared(kind: Any) -> list[Declared]:
    order = [name for each in kind.__mro__ for name in inspect.get_annotations(each)]
    found = (Declared(each.name, each.default, each.metadata["option"]) for each in fields(kind))
    return sorted(found, key=lambda each: order.index(each.name))


@dataclass_transform(frozen_default=True)
def settings_class(*, kw_only: bool) -> Callable[[type[S]], type[S]]:
    """A frozen dataclass, less the methods and the docstring whose making would be a tenth of a short run."""

    def decorate(kind: type[S]) -> type[S]:
        kind.__doc__ = kind.__doc__ or kind.__name__
        return dataclass(frozen=True, kw_only=kw_only, eq=False, repr=False)(kind)

    return decorate


@settings_class(kw_only=True)
class Settings:
    """Checks its fields, and turns their spellings ("2h") into values."""

    def __post_init__(self) -> None:
        for each in declared(type(self)):
            if (given := getattr(self, each.name)) is not each.default:
                object.__setattr__(self, each.name, each.checked(given))

    def narrowed(self, kind: type[S], **changes: Any) -> S:
        """The options that another class has too, as an instance of that."""
        shared = {each.name: getattr(self, each.name) for each in declared(kind) if hasattr(self, each.name)}
        return kind(**shared | changes)

    def _flags(self) -> Iterator[tuple[Declared, Any]]:
        flags = (each for each in declared(type(self)) if each.option.help)
        return ((each, each.published(getattr(self, each.name))) for each in flags)

    def without_secrets(self) -> dict[str, Any]:
        """The options' values, fit to be published."""
        return {each.name: value for each, value in self._flags()}

    def as_flags(self) -> list[str]:
        """The options that differ from their defaults, as they would be typed, less the user's own paths."""
        words = []
        for each, value in self._flags():
            if value != each.default and each.name not in ("output", "cache"):
                for item in value if each.option.repeats else [value]:
                    shown = shlex.quote(PurePath(item).name if each.option.is_path else str(item))
                    words.append(flag_name(each.name) if each.option.is_flag else f"{flag_name(each.name)} {shown}")
        return words


def keywords(settings: Callable[P, S]) -> Callable[[Callable[[T, S], R]], Callable[Concatenate[T, P], R]]:
    """Let a function or method of (subject, settings) take the settings as keywords, typed as their fields are."""

    def decorate(function: Callable[[T, S], R]) -> Callable[Concatenate[T, P], R]:
        @wraps(function)
        def call(*args: Any, **options: Any) -> R:
            try:
                given = signature.bind(*args, **options).arguments
            except TypeError as error:
                raise TypeError(f"{function.__name__}(): {error}") from None
            return function(given.pop(subject.name), settings(**given))  # type: ignore[call-arg]

        subject = next(iter(inspect.signature(function).parameters.values()))
        signature = inspect.signature(function).replace(
            parameters=[subject, *inspect.signature(settings).parameters.values()]
        )
        call.__signature__ = signature  # type: ignore[attr-defined]  # for help() and notebooks
        return call

    return decorate
