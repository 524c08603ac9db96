# What a perception node beside a camera sends in place of a picture.

People view

# Three numbers for each of the view's people, in their order: x and y of the head's centre, and
# the pixels per metre there. NaN if unknown.
float32[] head_spots
# Six for each: the mean red, green and blue of the chest, and of the legs. NaN if unknown.
float32[] colours

# How many pixels the picture has moved to the right in all; NaN if its last move is unknown.
float64 pan
