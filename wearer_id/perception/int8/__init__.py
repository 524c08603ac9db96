"""The backbones in 8 bits, on oneDNN's kernels inside torch: twice as quick on a CPU with VNNI."""
