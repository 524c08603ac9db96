"""Runs nodes as a process: start, spin, and a clean end."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node

from crossview_core.errors import InputError, first_line


def spin(factories: Sequence[Callable[[], Node]], args: list[str] | None = None) -> None:
    try:
        rclpy.init(args=args)
    except RuntimeError as error:
        sys.exit(f"error: ROS cannot start: {first_line(error)}")
    log = logging.getLogger("crossview")
    log.handlers, log.propagate = [_RosLog()], False
    log.setLevel(logging.INFO)
    with ExitStack() as cleanup:
        cleanup.callback(rclpy.try_shutdown)
        try:
            executor = SingleThreadedExecutor()
            for factory in factories:
                node = factory()
                cleanup.callback(node.destroy_node)
                executor.add_node(node)
            executor.spin()
        except (KeyboardInterrupt, ExternalShutdownException):
            pass
        except InputError as error:
            sys.exit(f"error: {error}")
        except Exception:
            # A signal ends the context at once, under whatever call is running.
            if rclpy.ok():
                raise
        finally:
            # A terminal and ros2 launch each send one; the second must not break the clean-up.
            signal.signal(signal.SIGINT, signal.SIG_IGN)


class _RosLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logger = rclpy.logging.get_logger("crossview")
        # rclpy refuses one line of code that logs at two severities.
        if record.levelno >= logging.WARNING:
            logger.warning(record.getMessage())
        else:
            logger.info(record.getMessage())
