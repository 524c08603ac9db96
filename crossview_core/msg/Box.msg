# A rectangle in a camera's pixels, from the picture's top left corner.
float32 left
float32 top
float32 width
float32 height
