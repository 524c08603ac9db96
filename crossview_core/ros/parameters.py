"""Declares a settings class as node parameters, so each default is written once."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from crossview_core.errors import InputError, first_line

Settings = TypeVar("Settings", bound=BaseModel)


def declare_settings(node: Node, kind: type[Settings]) -> Settings:
    values = {}
    for name, field in kind.model_json_schema()["properties"].items():
        descriptor = ParameterDescriptor(description=field["description"], read_only=True)
        if "minimum" in field:
            limits = {"from_value": float(field["minimum"]), "to_value": float(field["maximum"])}
            descriptor.floating_point_range = [FloatingPointRange(**limits)]
        try:
            values[name] = node.declare_parameter(name, field["default"], descriptor).value
        except ParameterException as error:
            example = f"the default is {field['default']!r}"
            raise InputError(f"parameter '{name}': {first_line(error)}; {example}") from error
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"parameter '{problem['loc'][0]}': {problem['msg']}") from error
