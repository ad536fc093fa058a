"""One description for each vendor."""
