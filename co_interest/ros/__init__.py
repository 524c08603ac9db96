"""What the co_interest node shows in RViz. Importing its modules needs rclpy."""
