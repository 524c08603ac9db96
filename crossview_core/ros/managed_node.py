"""A lifecycle node that starts itself, takes its parameters from a settings class, and reports."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from pydantic import BaseModel, ValidationError
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.publisher import Publisher

from crossview_core.errors import InputError, first_line

Settings = TypeVar("Settings", bound=BaseModel)
QUEUE = 10

log = logging.getLogger("crossview")


class ManagedNode(LifecycleNode, Generic[Settings]):
    """Subclasses `load` and `run`, and put on the given stack whatever undoes that."""

    def __init__(self, name: str, kind: type[Settings], **options: Any) -> None:
        super().__init__(name, **options)
        self._kind = kind
        self._failure: Exception | None = None
        self._loaded: ExitStack | None = None
        self._running: ExitStack | None = None
        autostart = {"description": "Configure and activate without a manager.", "default": True}
        for parameter, field in {
            **kind.model_json_schema()["properties"],
            "autostart": autostart,
        }.items():
            self._declare(parameter, field)
        self.add_on_set_parameters_callback(self._vet)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", QUEUE)
        self.create_timer(1.0, self._report, clock=steady_clock())

    def load(self, settings: Settings, stack: ExitStack) -> None:
        raise NotImplementedError

    def run(self, stack: ExitStack) -> None:
        raise NotImplementedError

    def statuses(self) -> list[DiagnosticStatus]:
        raise NotImplementedError

    def start(self) -> None:
        """Raises what kept it from becoming active, as no manager is there to be told."""
        if self.get_parameter("autostart").value:
            for trigger in (self.trigger_configure, self.trigger_activate):
                trigger()
                if self._failure:
                    raise self._failure

    def publisher(self, stack: ExitStack, kind: type, topic: str, depth: int = QUEUE) -> Publisher:
        publisher = self.create_publisher(kind, topic, depth)
        stack.callback(self.destroy_publisher, publisher)
        return publisher

    def on_configure(self, state: object) -> TransitionCallbackReturn:
        self._loaded = self._attempt(lambda stack: self.load(self._settings({}), stack))
        return (
            TransitionCallbackReturn.SUCCESS if self._loaded else TransitionCallbackReturn.FAILURE
        )

    def on_activate(self, state: object) -> TransitionCallbackReturn:
        self._running = self._attempt(self.run)
        return (
            TransitionCallbackReturn.SUCCESS if self._running else TransitionCallbackReturn.FAILURE
        )

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        running, self._running = self._running, None
        (running or ExitStack()).close()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        loaded, self._loaded = self._loaded, None
        (loaded or ExitStack()).close()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self.on_cleanup(None)
        super().destroy_node()

    def _attempt(self, step: Callable[[ExitStack], None]) -> ExitStack | None:
        self._failure = None
        try:
            with ExitStack() as stack:
                step(stack)
                return stack.pop_all()
        except Exception as error:  # rclpy would swallow it.
            self._failure = error
            if self.executor:
                log.warning("%s cannot start: %s", self.get_name(), error)
            return None

    def _declare(self, name: str, field: Mapping[str, Any]) -> None:
        descriptor = ParameterDescriptor(description=field["description"])
        if "enum" in field:
            descriptor.additional_constraints = f"One of {', '.join(map(repr, field['enum']))}."
        if "minimum" in field:
            limits = {"from_value": float(field["minimum"]), "to_value": float(field["maximum"])}
            descriptor.floating_point_range = [FloatingPointRange(**limits)]
        try:
            self.declare_parameter(name, field["default"], descriptor)
        except ParameterException as error:
            example = f"the default is {field['default']!r}"
            raise InputError(f"parameter '{name}': {first_line(error)}; {example}") from error

    def _settings(self, changes: Mapping[str, Any]) -> Settings:
        values = {name: self.get_parameter(name).value for name in self._kind.model_fields}
        try:
            return self._kind(**values | dict(changes))
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"parameter '{problem['loc'][0]}': {problem['msg']}") from error

    def _vet(self, parameters: list[Any]) -> SetParametersResult:
        """A change that would have no effect is refused."""
        changes = {p.name: p.value for p in parameters if p.name in self._kind.model_fields}
        try:
            if changes and self._loaded:
                raise InputError("it is read on configure; deactivate and clean up the node first")
            self._settings(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _report(self) -> None:
        idle = str(self._failure or ("inactive" if self._loaded else "unconfigured"))
        level = DiagnosticStatus.ERROR if self._failure else DiagnosticStatus.WARN
        report = DiagnosticArray(
            status=self.statuses() if self._running else [status("state", level, idle)]
        )
        for entry in report.status:
            entry.name = f"{self.get_fully_qualified_name().lstrip('/')}: {entry.name}"
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def status(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, values=pairs)


def steady_clock() -> Clock:
    """Health checks go on while simulated time stands still."""
    return Clock(clock_type=ClockType.STEADY_TIME)
