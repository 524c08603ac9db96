"""Starts both nodes: ros2 launch crossview crossview.launch.py rig:=FILE"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("crossview"), "config", "parameters.yaml"])
    shared = [
        LaunchConfiguration("params_file"),
        {"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)},
    ]
    rig = {"rig": ParameterValue(LaunchConfiguration("rig"), value_type=str)}
    common = {
        "package": "crossview",
        "namespace": LaunchConfiguration("namespace"),
        "output": "screen",
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("rig", description="The rig file that lists the cameras."),
            DeclareLaunchArgument(
                "params_file", default_value=defaults, description="Parameters of both nodes."
            ),
            DeclareLaunchArgument("namespace", default_value="", description="Of both nodes."),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Follow /clock."
            ),
            Node(executable="wearer_id", parameters=[*shared, rig], **common),
            Node(executable="co_interest", parameters=shared, **common),
        ]
    )
