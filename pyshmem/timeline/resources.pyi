from pyshmem.timeline.costs import Costs

class Rates:
    costs: Costs
    def __init__(self, costs: Costs) -> None: ...
