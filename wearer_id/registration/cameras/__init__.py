"""Camera models: from boxes in a picture to rays and places."""
