"""Removing one call from a program."""

import ast


def removable_calls(path, pattern):
    """The statements that only call something whose name matches, by `function.call`. A second one gets a `-2`."""
    found = {}

    def visit(node, function):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(attr=call) | ast.Name(call))) if pattern.search(call):
                name = f"{function}.{call}"
                earlier = sum(other.partition("-")[0] == name for other in found)
                found[f"{name}-{earlier + 1}" if earlier else name] = node
        for child in ast.iter_child_nodes(node):
            visit(child, node.name if isinstance(node, ast.FunctionDef) else function)

    visit(ast.parse(path.read_text()), "module")
    return found


def without(statement, source):
    """The other lines keep their numbers."""
    lines = source.splitlines()
    if statement:
        first, last = statement.lineno - 1, statement.end_lineno
        lines[first:last] = [" " * statement.col_offset + "pass"] + [""] * (last - first - 1)
    return "\n".join(lines)
