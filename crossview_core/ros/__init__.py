"""The glue between our data types and ROS 2. Importing its modules needs rclpy."""
