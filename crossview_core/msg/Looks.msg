# The look directions that are known, once per step.

# The header of the picture that led this step.
std_msgs/Header header
# The camera whose ground the directions are on.
string ground
Look[] looks
