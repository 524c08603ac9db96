"""Places the cameras among the people by fitting one view's layout to another's."""
