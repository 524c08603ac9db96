"""The Python packages. colcon builds through CMakeLists.txt, and ros_wheels/ adds ROS to pip."""

from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

manifest = ElementTree.parse("package.xml")
setup(
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    packages=find_namespace_packages(
        include=["crossview_*", "wearer_id*", "co_interest*"], exclude=["*__pycache__"]
    ),
    package_data={
        "": ["*.html", "*.msg", "*.xml"],
        "wearer_id.weights": ["*"],
        "crossview_tools.demo_recording": ["*"],
    },
)
