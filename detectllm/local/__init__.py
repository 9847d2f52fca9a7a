"""Running the whole service on one machine, with its state in one folder."""
