"""Fitting the head of the pretrained ConvNet: its features, the solver, and the whole fit."""
