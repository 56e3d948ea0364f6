"""The rows of `tools/bench.py`."""
