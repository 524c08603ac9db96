# Where a person stands on the ground that Scene describes.
int32 id
float32 x
float32 y
