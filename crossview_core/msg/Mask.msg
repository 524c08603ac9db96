# A person's pixels, inside the window of the picture that holds them.
# A width of 0 means that there is no mask.
uint16 left
uint16 top
uint16 width
uint16 height

# COCO compressed run lengths of the window:
# pycocotools.mask.decode({"size": [height, width], "counts": counts})
string counts
