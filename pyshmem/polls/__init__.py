"""Polls: loops that read the same global bytes again until another agent changes them.

`finder` stands at the door, and turns the reads of such a loop into the events `Polled` and `Used`. A first read that
succeeds looks like any other, so it asks the source too: `dataflow` knows what feeds what in a loop, and `places` what
becomes of the value of one call. `copies` follows the fetched bytes through memory, until the program looks at them.
`hangs` turns a poll that can only go on for ever into a wait, so that the monitor finds its deadlock.
`exits` says whether a loop could end by itself.
"""
