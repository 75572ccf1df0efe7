"""Copies that keep a tensor's layout. Those that change it are the cube core's."""
