"""The commands that talk to ROS. Importing its modules needs rclpy."""
