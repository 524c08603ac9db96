"""The ground that the views share, and the cameras that stand on it."""
