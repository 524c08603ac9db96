"""Han et al., Complementary-View Co-Interest Person Detection, ACM MM 2020."""
