"""Benchmarks and accuracy reports."""
