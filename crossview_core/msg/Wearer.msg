# Who wears one body camera.
int32 UNKNOWN=-1

string camera
# UNKNOWN if the wearer is in no top or fixed view, if it is not sure, or without a picture.
int32 id -1
# 0 to 1; 0 when the id is UNKNOWN.
float32 confidence
# Where the camera points on the ground that Scene describes.
Direction heading
# The wearer in each view that shows them.
Appearance[] appearances
