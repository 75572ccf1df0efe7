"""All that runs on the device, and nothing else. Reports name lines in this folder, as they name a user's."""
