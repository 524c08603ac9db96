# An angle in radians and its standard deviation. Both are 0 unless it is known.
bool known
float32 angle
float32 std
