"""Trials of rwheel against uv and pip on the real PyPI. `python3 -m trials.agreement --help` lists them."""
