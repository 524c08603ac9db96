cmake_minimum_required(VERSION 3.20)
project(crossview)

option(CROSSVIEW_PYTHON "Install the Python packages; off when pip installs them" ON)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

# The definitions lie in the Python package, which also writes bags without ROS.
set(core ${CMAKE_CURRENT_SOURCE_DIR}/crossview_core)
file(GLOB messages RELATIVE ${core} CONFIGURE_DEPENDS ${core}/msg/*.msg)
list(TRANSFORM messages PREPEND ${core}:)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

if(CROSSVIEW_PYTHON)
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY crossview_core crossview_lab crossview_tools wearer_id co_interest
    DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
endif()

set(programs wearer_id co_interest perception crossview)
set(modules wearer_id.node co_interest.node wearer_id.ros.perception_node crossview_tools.cli)
foreach(program module IN ZIP_LISTS programs modules)
  configure_file(launch/start_node.in programs/${program} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs/${program} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN *.in EXCLUDE PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
