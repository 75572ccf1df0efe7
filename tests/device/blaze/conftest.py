from support.checking import checker as checker
