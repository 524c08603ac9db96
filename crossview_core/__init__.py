"""What both nodes need: the rig, data types, input, results and drawing."""
