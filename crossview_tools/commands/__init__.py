"""The command line's arguments. Heavy modules load inside each command, so that --help is quick."""
