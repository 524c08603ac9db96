# Everything that wearer_id knows about one step.

# The header of the picture that led this step.
std_msgs/Header header
# The cameras that gave a picture.
People[] views
# Without their appearances, which are in the views.
Wearer[] wearers

# The camera whose ground this is; empty without a top or fixed view. x runs to its picture's
# right and y up its picture, and angles are counter-clockwise from x. Lengths are only roughly
# metres, as they come from the size of people, and the ground moves with that camera.
string ground
Place[] places
# The cameras that could be placed.
CameraPose[] poses
