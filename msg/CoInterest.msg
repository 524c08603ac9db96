# A person whom the others watch.
int32 id
# The mean attention that they got over the window, 0 to 1. It is not a probability.
float32 confidence
# The ids of those who have them in view.
int32[] watchers
# The person in each view that shows them.
Appearance[] appearances
