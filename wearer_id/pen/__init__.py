"""PEN: Zhao, Wang and Wang, Fusing Personal and Environmental Cues, CVPR 2024."""
