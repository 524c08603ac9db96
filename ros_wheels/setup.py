"""Runs the package's own CMake build against ROS wheels, and ships the result as wheel data."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from setuptools import Command, Distribution, setup

# Resolved, as the Jazzy project links to this file.
HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parent


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True

    def has_data_files(self) -> bool:
        return True


class InstallWithCMake(Command):
    user_options = ()

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def run(self) -> None:
        ros_prefix = str(Path(find_spec("ament_package").origin).parents[4])
        environment = os.environ | {
            "AMENT_PREFIX_PATH": ros_prefix,
            "CMAKE_PREFIX_PATH": ros_prefix,
        }
        with TemporaryDirectory() as build:
            configure = [
                *("-S", PACKAGE, "-B", build, "-G", "Ninja"),
                "-DBUILD_TESTING=OFF",
                "-DCMAKE_BUILD_TYPE=Release",
                "-DCROSSVIEW_PYTHON=OFF",
                f"-DCMAKE_INSTALL_PREFIX={Path(self.install_dir).resolve()}",
                f"-DCMAKE_PROJECT_INCLUDE={HERE / 'drop_missing_includes.cmake'}",
                f"-DPython3_EXECUTABLE={sys.executable}",
            ]
            for arguments in (configure, ["--build", build, "--target", "install"]):
                subprocess.run(["cmake", *arguments], env=environment, check=True)

    def get_outputs(self) -> list[str]:
        return []


setup(
    version=ElementTree.parse(PACKAGE / "package.xml").findtext("version"),
    packages=[],
    distclass=BinaryDistribution,
    cmdclass={"install_data": InstallWithCMake},
)
