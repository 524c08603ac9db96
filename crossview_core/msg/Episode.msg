# A spell in which one person is a co-interest person. It is sent twice: 0.4 s after it starts, and
# 0.6 s after it ends.

# The header of the picture that led the step at which this became known.
std_msgs/Header header
int32 id
builtin_interfaces/Time start
# The last step at which they were a co-interest person, so far.
builtin_interfaces/Time end
bool ended
# The mean over its steps, 0 to 1.
float32 confidence
# Those who watched in at least 40% of its steps.
int32[] watchers
