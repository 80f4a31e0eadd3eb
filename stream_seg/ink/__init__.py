"""Samples and segments as data."""
