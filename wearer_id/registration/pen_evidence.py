"""What PEN's scores say about who wears a camera."""

PEN_WEIGHT = 0.5
