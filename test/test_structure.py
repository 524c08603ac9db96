import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROS = {"rclpy", "crossview", "rcl_interfaces", "builtin_interfaces", "message_filters"}
SHELLS = ("node.py", "running.py", "rigging.py", "rig_draft.py", "timing.py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("crossview_core", {"wearer_id", "co_interest", "crossview_tools", "torch"}),
        ("wearer_id", {"co_interest", "crossview_tools"}),
        ("co_interest", {"wearer_id", "crossview_tools", "torch"}),
        ("crossview_tools", set()),
        ("crossview_lab", set()),
    ],
)
def test_imports_run_one_way_and_algorithms_know_no_ros(package, forbidden):
    for path in (ROOT / package).rglob("*.py"):
        modules = set(imports(path))
        packages = {module.split(".")[0] for module in modules}
        assert not packages & forbidden, path
        if package != "crossview_lab" and path.name != "cli.py":
            assert "crossview_lab" not in packages, path
        # ROS's own cv_bridge crashes beside the NumPy 2 that pip brings.
        assert "cv_bridge" not in packages, path
        if path.parent.name != "ros" and path.name != "node.py":
            assert not {name for name in packages if name in ROS or name.endswith("_msgs")}, path
        if path.parent.name != "ros" and path.name not in SHELLS:
            assert not any(".ros." in module for module in modules), path
