from pyshmem.memory.allocations import DataType

def plain_put_signal(
    dtype: DataType | None,
    dst: object,
    src: object,
    nelems: object,
    sig_addr: object,
    signal: object,
    sig_op: object,
    number: object,
) -> int | None: ...
