"""Rendered people and scenes. Metres and degrees; z is up, and a person at rest faces +x."""
