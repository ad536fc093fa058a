"""The experiments of the two papers, on any data sets."""
