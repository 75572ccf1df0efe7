"""Each of the compiler's errors is the one that is raised here for that kind of mistake, in other words."""

from pyshmem.errors import Error, InvalidArgument, WrongType

ParserError = Error
ParserSyntaxError = InvalidOperationError = UnsupportedFeatureError = InvalidArgument
UndefinedVariableError = NameError
SSAViolationError = ScopeIsolationError = InvalidArgument
ParserTypeError = FinalRejectionError = WrongType
