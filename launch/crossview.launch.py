"""Starts crossview: ros2 launch crossview crossview.launch.py rig:=FILE [bag:=BAG rviz:=true]"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(__file__).parents[1] / "config"
RECORDED = (
    "wearer_id/scene",
    "wearer_id/wearers",
    "co_interest/looks",
    "co_interest/detections",
    "co_interest/episodes",
)
ARGUMENTS = {
    "rig": (None, "The rig file that lists the cameras."),
    "bag": ("", "A bag, or any other recording, to replay into the nodes."),
    "loop": ("false", "Replay it again and again."),
    "rviz": ("false", "Show the overlays and the ground map."),
    "record": ("", "A new folder to record the results in, as a bag. No pictures."),
    "device": ("", "cpu, cuda or cuda:N, in place of the parameter file's."),
    "camera": ("", "Start only the perception node of this remote camera."),
    "params_file": (str(CONFIG / "parameters.yaml"), "Parameters of the nodes."),
    "namespace": ("", "Of every node."),
    "use_sim_time": ("false", "Follow /clock, which a replay then publishes."),
    "autostart": ("true", "With false, the nodes wait for a lifecycle manager."),
}


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions)])


def _actions(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    on = {name: value.lower() in ("true", "1") for name, value in given.items()}
    common = {"namespace": given["namespace"], "output": "screen"}
    # A step of the networks is finished before the node ends.
    common["sigterm_timeout"] = "20"
    clock = {"use_sim_time": on["use_sim_time"]}

    def node(executable: str, texts: tuple[str, ...] = (), name: str | None = None) -> Node:
        own = {key: ParameterValue(given[key], value_type=str) for key in texts if given[key]}
        own |= clock | ({} if on["autostart"] else {"autostart": False})
        parameters = [given["params_file"], own]
        return Node(
            package="crossview", executable=executable, name=name, parameters=parameters, **common
        )

    if given["camera"]:
        name = "perception_" + "".join(c for c in given["camera"] if c.isascii() and c.isalnum())
        return [node("perception", ("rig", "device", "camera"), name)]
    actions = [node("wearer_id", ("rig", "device")), node("co_interest")]
    prefix = f"{given['namespace'].strip('/')}/".lstrip("/")
    if given["bag"]:
        flags = ["--loop"] * on["loop"] + ["--clock"] * on["use_sim_time"]
        arguments = ["play", *flags, "--", str(Path(given["bag"]).expanduser())]
        actions.append(
            Node(package="crossview", executable="crossview", arguments=arguments, **common)
        )
    if on["rviz"]:
        arguments = ["-d", str(CONFIG / "crossview.rviz"), "-f", f"{prefix}crossview_ground"]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=arguments,
                parameters=[clock],
                **common,
            )
        )
    if given["record"]:
        topics = [*(f"/{prefix}{topic}" for topic in RECORDED), "/diagnostics"]
        command = ["ros2", "bag", "record", "--output", given["record"], "--topics", *topics]
        actions.append(ExecuteProcess(cmd=command, output="screen"))
    return actions
