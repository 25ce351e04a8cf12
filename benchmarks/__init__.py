"""Speed and accuracy studies. Each module is a command: `python -m benchmarks.NAME`."""
