"""Runs and lowers models for dimscope, in the frameworks that the user has installed."""
