"""The instructions that several front ends offer."""
