# Where one person looks, on the ground that Scene describes.
int32 id
Direction direction
