# Where one person shows in one camera's picture.

# The picture's own header.
std_msgs/Header header
string camera
Box box
Mask mask
