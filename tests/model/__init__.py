"""Drives rwheel through random sequences of commands, and checks laws after each step."""
