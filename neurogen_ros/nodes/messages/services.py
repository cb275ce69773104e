"""How our services travel: named, typed values in; success and versioned JSON out.

No standard service carries a batch both ways, so all of ours have the type that sets parameters.
"""

import array
import functools
import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from rcl_interfaces.msg import Parameter, ParameterType
from rcl_interfaces.srv import SetParametersAtomically

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, Model, parse_json

Service = SetParametersAtomically
FORMAT = 1  # of the replies, which is not that of files

_FIELDS: dict[type, tuple[int, str]] = {
    bool: (ParameterType.PARAMETER_BOOL, "bool_value"),
    int: (ParameterType.PARAMETER_INTEGER, "integer_value"),
    float: (ParameterType.PARAMETER_DOUBLE, "double_value"),
    str: (ParameterType.PARAMETER_STRING, "string_value"),
    array.array: (ParameterType.PARAMETER_INTEGER_ARRAY, "integer_array_value"),
}
_FIELD_OF_CODE = dict(_FIELDS.values())


class RefusedError(NeurogenError):
    """A node answered that it will not do what was asked."""


class NotYetError(NeurogenError):
    """The request is sound, and will succeed if it is repeated once something has happened.

    Attributes:
        patient: Whether that may take any time, as when it waits for a person.
    """

    def __init__(self, reason: str, *, patient: bool = False) -> None:
        super().__init__(reason)
        self.patient = patient


def encode_request(values: Model) -> Any:
    """Return a request that holds the fields which were given."""
    request = Service.Request()
    for name in values.model_fields_set:
        value = getattr(values, name)
        if value is not None:
            build = _parameter if isinstance(value, array.array) else _remembered_parameter
            request.parameters.append(build(name, value))
    return request


def _parameter(name: str, value: Any) -> Any:
    parameter = Parameter(name=name)
    parameter.value.type, field = _FIELDS[type(value)]
    setattr(parameter.value, field, value)
    return parameter


# Building messages is much of a small call's cost, and most values repeat from call to call.
_remembered_parameter = functools.lru_cache(maxsize=32, typed=True)(_parameter)


def decode_request[ModelT: BaseModel](request: Any, model: type[ModelT]) -> ModelT:
    """Return a request's values, or raise a NeurogenError that names the fault."""
    values: dict[str, Any] = {}
    for parameter in request.parameters:
        field = _FIELD_OF_CODE.get(parameter.value.type)
        if field is None:
            raise NeurogenError(f"{parameter.name}: the type must be one of {[*_FIELD_OF_CODE]}")
        if parameter.name in values:
            raise NeurogenError(f"{parameter.name}: given twice")
        values[parameter.name] = getattr(parameter.value, field)
    return Document(values).validate(model)


def respond[ModelT: BaseModel](
    request: Any, response: Any, model: type[ModelT], handler: Callable[[ModelT], BaseModel | None]
) -> Any:
    """Answer with what the handler returns, or with why the request was refused."""
    try:
        answer = handler(decode_request(request, model))
        reply = answer.model_dump() if answer else {}
        response.result.successful = True
    except NotYetError as error:
        reply = {"error": str(error), "retry": True, "patient": error.patient}
    except NeurogenError as error:
        reply = {"error": str(error)}
    response.result.reason = json.dumps({"format": FORMAT, **reply})
    return response


def decode_reply[ModelT: BaseModel](response: Any, service: str, model: type[ModelT]) -> ModelT:
    """Return a reply's values, or raise its refusal."""
    reply = parse_json(response.result.reason, service)
    if not isinstance(reply, dict) or reply.get("format") != FORMAT:
        raise NeurogenError(f"{service}: the reply is not of format {FORMAT}")
    if response.result.successful:
        return Document(reply, service).validate(model)
    if reply.get("retry"):
        raise NotYetError(str(reply.get("error")), patient=bool(reply.get("patient")))
    raise RefusedError(f"{service}: {reply.get('error')}")
