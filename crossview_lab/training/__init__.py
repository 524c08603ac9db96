"""Trains the shipped networks on rendered cut-outs."""
