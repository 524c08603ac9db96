# The wearer of every body camera, once per step.

# The header of the picture that led this step.
std_msgs/Header header
Wearer[] wearers
