"""The simulator, training, the papers' baselines and tables, and benchmarks."""
