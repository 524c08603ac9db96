# One person in one camera's picture.
int32 UNKNOWN=-1

# The same in every view and over time. UNKNOWN for someone in a body view who is not linked.
int32 id -1
# This camera's own track number.
int32 track -1
# 0 to 1. A low score without a mask is a tracked person whom the detector missed just now.
float32 score
Box box
Mask mask

# In a top view: counter-clockwise on the screen from the picture's right.
# In the others: yaw against the ray from the camera; 0 faces it, +pi/2 faces the picture's right.
Direction head
Direction torso

# In a top view, x and y of the pixel of the ground under them; empty if unknown.
float32[<=2] foot
