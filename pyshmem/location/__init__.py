"""Where in the program something happens: the line, the agent and the PE."""
