"""Classes that take arguments in square brackets, as C++ templates take them in angle brackets."""

from typing import Any, ClassVar

from pyshmem.errors import InvalidState, WrongType

__tracebackhide__ = True


class Template:
    """`Class[arguments]` is a subclass with an attribute for each of PARAMETERS. Those it has already are optional."""

    PARAMETERS: ClassVar[tuple[str, ...]] = ()

    def __class_getitem__(cls, arguments: Any) -> Any:
        given = arguments if isinstance(arguments, tuple) else (arguments,)
        if len(given) > len(cls.PARAMETERS) or cls._lacks(cls.PARAMETERS[len(given) :]):
            raise WrongType(f"{cls._usage()} is given {len(given)} argument{'s' * (len(given) != 1)}")
        values = dict(zip(cls.PARAMETERS, given, strict=False))
        base = cls._specialise(values)
        shown = ", ".join(name_of(argument) for argument in given)
        return type(f"{base.__name__}[{shown}]", (base,), {"__module__": base.__module__, **values})

    @classmethod
    def of(cls, *arguments: Any) -> Any:
        """`Class[arguments]`, in a form that type checkers accept."""
        return cls.__class_getitem__(arguments)

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        """Check and complete the attributes, and choose the class that implements them."""
        return cls

    @classmethod
    def _require_arguments(cls, *misplaced: Any) -> None:
        if cls._lacks(cls.PARAMETERS):
            raise InvalidState(
                f"{cls.__name__} has no template arguments yet", fix=f"write {cls._usage()}, with square brackets"
            )
        if misplaced:
            raise WrongType(f"{cls.__name__} is made with no arguments", fix="make an instance with (), then call that")

    @classmethod
    def _lacks(cls, names: tuple[str, ...]) -> bool:
        return not all(hasattr(cls, name) for name in names)

    @classmethod
    def _usage(cls) -> str:
        return f"{cls.__name__}[{', '.join(cls.PARAMETERS)}]"


def name_of(value: Any) -> str:
    return str(getattr(value, "__name__", None) or getattr(value, "name", value))
