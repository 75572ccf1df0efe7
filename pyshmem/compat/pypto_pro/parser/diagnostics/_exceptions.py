"""Each of the compiler's errors is the one that pyshmem raises for that kind of mistake, with its own words."""

from pyshmem.errors import Error, InvalidArgument, WrongType

ParserError = Error
ParserSyntaxError = InvalidOperationError = UnsupportedFeatureError = InvalidArgument
UndefinedVariableError = SSAViolationError = ScopeIsolationError = InvalidArgument
ParserTypeError = FinalRejectionError = WrongType
