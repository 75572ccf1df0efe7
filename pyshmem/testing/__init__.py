"""The pytest plugin: tests that run on real ranks."""
