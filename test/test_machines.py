"""Cameras and ground station in two network namespaces, on a link that loses packets and is cut."""

import fcntl
import os
import random
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from select import select
from threading import Event

import pytest
from live import CROSSVIEW, PATIENCE_S
from test_commands import simulated

LISTENER = """
import rclpy, time
from crossview.msg import Wearers
rclpy.init()
node = rclpy.create_node("listener")
def note(message):
    print(time.monotonic(), sum(wearer.id >= 0 for wearer in message.wearers), flush=True)
node.create_subscription(Wearers, "/wearer_id/wearers", note, 10)
rclpy.spin(node)
"""


SET_INTERFACE, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


def run(line):
    return subprocess.run(line.split(), capture_output=True, check=True)


class Link:
    """A cable between two namespaces, which loses a share of its packets."""

    def __init__(self, stack):
        self.names, self._ends, self.loss = [], [], 0.05
        for number in (1, 2):
            name = f"cv{number}-{os.getpid()}"
            end = stack.enter_context(Path("/dev/net/tun").open("r+b", buffering=0))  # noqa: SIM115
            fcntl.ioctl(end, SET_INTERFACE, struct.pack("16sH", name.encode(), TAP_WITHOUT_HEADER))
            run(f"ip netns add {name}")
            stack.callback(run, f"ip netns delete {name}")
            run(f"ip link set {name} netns {name}")
            run(f"ip -n {name} address add 10.77.0.{number}/24 dev {name}")
            run(f"ip -n {name} link set lo up")
            run(f"ip -n {name} link set {name} up")
            run(f"ip -n {name} route add default dev {name}")
            self.names.append(name)
            self._ends.append(end)
        unplugged = Event()
        stack.enter_context(ThreadPoolExecutor(1)).submit(self._carry, unplugged)
        stack.callback(unplugged.set)

    def _carry(self, unplugged):
        rng = random.Random(0)
        while not unplugged.is_set():
            for end in select(self._ends, [], [], 0.1)[0]:
                packet = end.read(65536)
                if rng.random() >= self.loss:
                    self._ends[end is self._ends[0]].write(packet)


@pytest.fixture
def link():
    with ExitStack() as stack:
        try:
            made = Link(stack)
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"needs root and network namespaces: {error}")
        yield made


def test_people_cross_a_lossy_link_and_answers_return_after_it_is_cut(link, tmp_path):
    recording, answers = simulated(tmp_path / "boxes", seconds=60), tmp_path / "answers"
    # Each side has its own shared memory, as two machines would. Nothing leads out of the pair.
    alone = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /dev/shm && exec "$@"', "-"]
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    ground = ["sh", "-c", '"$0" -c "$1" & "$0" -m crossview_tools live --rig "$2"']
    commands = (
        [*CROSSVIEW, "play", recording],
        [*ground, sys.executable, LISTENER, recording / "rig.yaml"],
    )

    def named_since(start, count):
        deadline = time.monotonic() + PATIENCE_S
        while True:
            rows = [line.split() for line in answers.read_text().split("\n")[:-1]]
            if (
                len(times := [float(t) for t, named in rows if float(t) > start and named != "0"])
                >= count
            ):
                return times
            assert time.monotonic() < deadline
            time.sleep(0.1)

    with ExitStack() as stack:
        out = stack.enter_context(answers.open("w"))
        for name, command in zip(link.names, commands, strict=True):
            process = subprocess.Popen(
                ["ip", "netns", "exec", name, *alone, *command],
                env=environment,
                stdout=out,
                start_new_session=True,
            )
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, 9)
        named_since(0, 40)
        link.loss = 1
        time.sleep(5)
        mended = time.monotonic()
        assert named_since(0, 1)[-1] < mended - 1
        link.loss = 0.05
        print(f"Answers were back {named_since(mended, 20)[0] - mended:.2f} s after the link")
