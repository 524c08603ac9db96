"""The backbones in 8 bits, on oneDNN's kernels inside torch: about twice as quick on x86-64."""
