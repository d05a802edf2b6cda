"""Learners for risk objectives. Each is compiled, and has a plain version that it is tested against."""
