"""The networks behind one interface: pictures in, people out."""
