"""Turn a document into a model, or into errors that say what to write instead."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from soakcal.config.document import Document, Key
from soakcal.core.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)
_MOST_SHOWN = 10


def validate(document: Document, model: type[Model]) -> Model:
    try:
        return model.model_validate(document.data)
    except ValidationError as failure:
        problems = failure.errors()
    # A misspelt key is also a missing one, and a bad item also shortens its list.
    causes = [problem for problem in problems if problem["type"] not in ("missing", "too_short")]
    errors = [_explain(document, model, problem) for problem in (causes or problems)[:_MOST_SHOWN]]
    raise InputError("\n".join(dict.fromkeys(map(str, errors))))


def _explain(document: Document, model: type[BaseModel], problem: ErrorDetails) -> InputError:
    key: Key = problem["loc"]
    given, context = problem["input"], problem.get("ctx", {})
    match problem["type"]:
        case "extra_forbidden" if str(key[-1])[:1].isdigit():
            message = "a comma split this value. Write a decimal point, as in 2.5"
        case "extra_forbidden":
            message = f"unknown key. {suggest(str(key[-1]), _keys_at(model, key[:-1]))}"
        case "missing" if isinstance(key[-1], int):
            message = "write two values, as in [low, high]"
        case "missing":
            message = f"missing. Add a line `{key[-1]}: ...`"
        case _ if given == {}:
            message = "has no value. Write one, or remove the line"
        case "value_error":
            message = str(context["error"])
        case "tuple_type":
            message = "write a list, as in [first, second]"
        case "too_short":
            message = f"give at least {context['min_length']}"
        case "too_long":
            message = f"give at most {context['max_length']}. Is a comma meant as a decimal point?"
        case "model_type" | "dict_type":
            message = "write indented lines of `key: value` below it"
        case "bool_parsing":
            message = f"write yes or no, not '{given}'"
        case "int_parsing":
            message = f"write a whole number, not '{given}'"
        case "float_parsing":
            message = f"write a plain number with a decimal point, not '{given}'"
        case _:
            message = problem["msg"].replace("Input should", "should")
            message += f", not '{given}'" if isinstance(given, str) else ""
    return document.error(key, message)


def _keys_at(model: type[BaseModel], key: Key) -> list[str]:
    models = [model]
    for part in key:
        name = str(part)
        fields = [each.model_fields[name] for each in models if name in each.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [name for each in models for name in each.model_fields]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
