"""Formulas, windows and batch plans. Nothing here imports torch."""
