"""Language models and T5. Needs only torch, transformers and numpy."""
