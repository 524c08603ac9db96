# Where a camera is on the ground that Scene describes.
string camera
# Of no meaning for a top camera.
float32 x
float32 y
# Where it points, in radians. For a top camera, where its picture's top edge lies.
float32 heading
