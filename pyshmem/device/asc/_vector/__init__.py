"""The vector unit. `forms`, `lanes`, `operands` and `elementwise` are the machinery; the rest declare instructions."""
