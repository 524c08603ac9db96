"""From pictures to tracked people with masks and directions, one view at a time."""
