"""Checks of document reading that need real essays and real word processors."""
