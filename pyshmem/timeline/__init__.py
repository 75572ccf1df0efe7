"""The observer that models time: it records what each agent does, and plays those tapes afterwards."""
