"""Benchmarks: `./run bench [NAME…] [--data FOLDER]`. Each module has a `run(data)`."""
