"""Starts crossview's processes, and listens to them over DDS."""

import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

import pytest

REASON = "needs ROS 2 and crossview's messages; see docs/install.md"
rclpy = pytest.importorskip("rclpy", reason=REASON)
msg = pytest.importorskip("crossview.msg", reason=REASON)

from crossview_core.ros.process import use_dds_profile  # noqa: E402

CROSSVIEW = [sys.executable, "-m", "crossview_tools"]
PATIENCE_S = 150


class Bench:
    def __init__(self, folder):
        self.folder, self.node = folder, rclpy.create_node("test")
        self.heard, self.processes = defaultdict(list), {}

    def start(self, name, *arguments):
        """A crossview command, or with a dot in the first argument, a module's main."""
        command = [*CROSSVIEW, *map(str, arguments)]
        if "." in arguments[0]:
            command[1:4] = ["-c", f"from {arguments[0]} import main; main()"]
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def stop(self, name, how=signal.SIGINT):
        process = self.processes.pop(name)
        process.send_signal(how)
        return process.wait(60)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def listen(self, topic, kind):
        return self.node.create_subscription(kind, topic, self.heard[topic].append, 100)

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline
            assert not any(process.poll() for process in self.processes.values())
            rclpy.spin_once(self.node, timeout_sec=0.05)
        return result

    def next(self, topic, wanted=lambda message: True):
        """The first such message from now on."""
        heard, start = self.heard[topic], len(self.heard[topic])
        return self.wait(lambda: next(filter(wanted, heard[start:]), None))

    def status(self, name, wanted=lambda status: True):
        def find(report):
            return next((s for s in report.status if s.name == name and wanted(s)), None)

        return find(self.next("/diagnostics", find))

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        # The first reply is lost if the service has not yet matched this client in turn.
        self.next("/diagnostics")
        future = client.call_async(kind.Request(**fields))
        self.wait(future.done)
        return future.result()


@contextmanager
def running_bench(folder):
    from diagnostic_msgs.msg import DiagnosticArray

    use_dds_profile()
    rclpy.init()
    bench = Bench(folder)
    bench.listen("/diagnostics", DiagnosticArray)
    try:
        yield bench
        for name in list(bench.processes):
            assert bench.stop(name) == 0
            assert "Traceback" not in bench.log(name)
    finally:
        for process in bench.processes.values():
            process.kill()
        rclpy.try_shutdown()
        for log in folder.glob("*.log"):
            print(log.name, log.read_text())
