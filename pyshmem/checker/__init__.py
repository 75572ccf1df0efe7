"""The race checker. docs/ordering.md gives the rules that it follows.

`recorder` is the observer. It gives each agent a writer, which judges a core's own accesses as they are issued, and
writes everything else to a `journal`. At checkpoints (`checker`), the PEs' journals are gathered, unless they are
`repeats`, and given to `replay`, a pure function. It orders them with vector clocks (`waits` decides what a wait
follows), and `sweep` finds the conflicts.
"""
