cmake_minimum_required(VERSION 3.20)
project(crossview)

option(CROSSVIEW_PYTHON "Install the Python packages; off when pip installs them" ON)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES std_msgs)

if(CROSSVIEW_PYTHON)
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY crossview_core crossview_tools wearer_id co_interest
    DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
endif()

foreach(node wearer_id co_interest)
  configure_file(launch/start_node.in nodes/${node} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/nodes/${node} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN *.in EXCLUDE PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
