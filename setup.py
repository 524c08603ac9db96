"""The Python packages. colcon builds through CMakeLists.txt, and ros_wheels/ adds ROS to pip."""

from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse("package.xml")
setup(
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    packages=find_packages(include=["crossview_*", "wearer_id*", "co_interest*"]),
    package_data={
        "crossview_core": ["msg/*", "ros/*.xml"],
        "wearer_id": ["weights/*"],
        "crossview_tools": ["demo_recording/*", "outputs/*.html"],
    },
)
