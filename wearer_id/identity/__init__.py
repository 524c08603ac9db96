"""One id for each person, across views and over time."""
