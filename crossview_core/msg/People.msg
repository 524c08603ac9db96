# Everybody in one camera's picture.

# The picture's own header.
std_msgs/Header header
# The camera's name in the rig, and its role: top, fixed or body.
string camera
string role
# The picture's size in pixels.
uint16 width
uint16 height
Person[] people
