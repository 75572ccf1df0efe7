from checking import checker as checker
