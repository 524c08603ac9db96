"""The evidence for who wears a body camera, and the belief that sums it."""
