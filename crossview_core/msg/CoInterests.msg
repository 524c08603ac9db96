# The co-interest persons, once per step: best first, and empty if there is none.

# The header of the picture that led this step.
std_msgs/Header header
CoInterest[] detections
