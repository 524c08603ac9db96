"""What the wearer_id and perception nodes are made of. Importing its modules needs rclpy."""
