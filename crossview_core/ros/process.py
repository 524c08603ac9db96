"""Runs nodes as a process: start, spin, and a clean end."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError, first_line
from crossview_core.ros.managed_node import ManagedNode

DDS_PROFILE = Path(__file__).with_name("fastdds.xml")
LOOPBACK_PROFILE = DDS_PROFILE.with_stem("fastdds_loopback")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
USERS_OWN_DDS = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")


def spin(factories: Sequence[Callable[[], ManagedNode]], args: list[str] | None = None) -> None:
    log = logging.getLogger("crossview")
    log.handlers, log.propagate = [_RosLog()], False
    log.setLevel(logging.INFO)
    with ros_context(args), ExitStack() as cleanup:
        try:
            executor = SingleThreadedExecutor()
            for factory in factories:
                node = factory()
                cleanup.callback(node.destroy_node)
                node.start()
                executor.add_node(node)
            executor.spin()
        finally:
            # A terminal and ros2 launch each send one; the second must not break the clean-up.
            signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def ros_context(args: list[str] | None = None) -> Iterator[None]:
    """Ctrl-C ends it quietly, and bad input with one line."""
    keep_large_buffers()
    use_dds_profile()
    try:
        rclpy.init(args=args)
    except RuntimeError as error:
        sys.exit(f"error: ROS cannot start: {first_line(error)}")
    try:
        yield
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except InputError as error:
        sys.exit(f"error: {error}")
    except Exception:
        # A signal ends the context at once, under whatever call is running.
        if rclpy.ok():
            raise
    finally:
        rclpy.try_shutdown()


def use_dds_profile() -> None:
    """Unless the user has set Fast DDS up. Its third version renamed the variable."""
    own_file = (
        Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
        or Path("DEFAULT_FASTDDS_PROFILES.xml").exists()
    )
    ours = (None, "", str(DDS_PROFILE), str(LOOPBACK_PROFILE))
    if own_file or any(os.environ.get(name) not in ours for name in USERS_OWN_DDS):
        return
    for name in PROFILE_VARIABLES:
        os.environ.pop(name, None)
    renamed = hasattr(rclpy, "InitContextManager")
    os.environ[PROFILE_VARIABLES[renamed]] = str(LOOPBACK_PROFILE if _stays_here() else DDS_PROFILE)


def _stays_here() -> bool:
    """Whether the user keeps ROS on this machine, in Humble's way or in that of later releases."""
    near = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
    alone = near and not os.environ.get("ROS_STATIC_PEERS")
    return alone or os.environ.get("ROS_LOCALHOST_ONLY") == "1"


class _RosLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logger = rclpy.logging.get_logger("crossview")
        # rclpy refuses one line of code that logs at two severities.
        if record.levelno >= logging.WARNING:
            logger.warning(record.getMessage())
        else:
            logger.info(record.getMessage())
