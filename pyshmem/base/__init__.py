"""Settings, chips, types, source lines and events: the vocabulary of every other layer."""
