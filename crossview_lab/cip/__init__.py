"""The co-interest paper's baselines and ablations, and the comparison of them all."""
