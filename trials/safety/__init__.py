"""Trials of transactions and verification on real packages. Each module is a command."""
