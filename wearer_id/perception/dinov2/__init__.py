"""DINOv2, and the readers on it: the teacher of the shipped one, and those that users trained."""
