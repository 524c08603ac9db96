"""The shipped networks. They need only torch, which keeps the start quick."""
