"""What observers are told, and the one door through which every access reaches memory."""
