# A person whom the others watch.
int32 id
# 0 to 1. With the paper's method, their mean attention over the window.
float32 confidence
# The ids of those who watch them.
int32[] watchers
# The person in each view that shows them.
Appearance[] appearances
