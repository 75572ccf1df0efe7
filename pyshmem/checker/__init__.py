"""The race checker. docs/ordering.md gives the rules that it follows.

It is an observer, whose events the `switchboard` of `native.checker` hands out. Its `core_writer` checks each core's
own accesses as they are issued.
Everything else, `recorder` and `hosts` only write to a `journal`. At checkpoints (`checker`), the PEs'
journals are gathered, unless they are `repeats`, and given to `replay`, a pure function: it orders them with vector
clocks (`waits` decides what a wait follows), and `sweep` finds the conflicts.

A front end needs nothing but the door for its instructions. For synchronisation of its own, it reports one of these
with `pe.synchronised`. A name is any hashable object.

    "pipe_release", pipe, name   within a core: all that `pipe` has been given so far ...
    "pipe_acquire", pipe, name   ... precedes what this pipe is given from now on. Acquiring on PIPE_S holds the core.
    "release", pipe, name        the same between cores, streams and the host of one PE, for every release so far.
    "acquire", pipe, name        PIPE_ALL releases all pipes. Outside a kernel, `pipe` is None.
    "meeting", name, size        on the host: a barrier of `size` PEs that completes no transfer.

A front end that finds races itself passes a `findings.Finding` to `pe.synchronised("finding", finding)`.
"""
