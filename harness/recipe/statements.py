"""A module's top-level statements: the names that each sets and needs, and its text."""

import ast
import copy
import inspect
import re
import symtable
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from types import ModuleType

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    lines: list[str]  # of the whole module

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_plain_constant(self) -> bool:
        return isinstance(self.node, ast.Assign) and not self.needs

    @cached_property
    def binds(self) -> set[str]:
        symbols = _symbols(self.node).get_symbols()
        bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
        return bound - set(_loop_variables(self.node))

    @cached_property
    def sets(self) -> set[str]:
        """The names that it binds, or whose values it changes in place."""
        return self.binds | set(_changed_in_place(self.node))

    @cached_property
    def needs(self) -> list[str]:
        return sorted(set(_globals_read(_symbols(self.node))))

    def text(self, new_names: Mapping[str, str]) -> str:
        """As it was written, unless a name has to change."""
        changed = {old: new for old, new in new_names.items() if old != new}
        if changed.keys() & {*self.sets, *self.needs}:
            return ast.unparse(_Renamer(changed).visit(copy.deepcopy(self.node)))
        first = min(each.lineno for each in (self.node, *getattr(self.node, "decorator_list", ())))
        lines = self.lines[first - 1 : self.node.end_lineno]
        rest = lines[-1].encode()[self.node.end_col_offset :].lstrip()
        shares_a_line = self.node.col_offset > 0 or rest.startswith(b";")
        return ast.unparse(self.node) if shares_a_line else "\n".join(lines)


@cache
def statements_of(module: ModuleType) -> list[Statement]:
    """A declaration's as its author wrote them; ours without annotations, to be shorter."""
    source = getattr(module, "__source__", None) or _unannotated(inspect.getsource(module))
    lines = source.split("\n")
    return [Statement(node, lines) for node in ast.parse(source).body if not _is_future(node)]


def _is_future(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def _unannotated(source: str) -> str:
    lines = [line.partition("  # type: ignore")[0] for line in source.split("\n")]
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for function in sorted(functions, key=lambda node: -node.lineno):
        if function.returns:
            for parameter in _parameters(function.args):
                parameter.annotation = None
            parameters = re.sub(r"'([\w.,-]*)'", r'"\1"', ast.unparse(function.args))
            heading = f"{' ' * function.col_offset}def {function.name}({parameters}):"
            last = function.returns.end_lineno or function.lineno
            while not lines[last - 1].partition("  #")[0].endswith(":"):
                last += 1
            lines[function.lineno - 1 : last] = [heading]
    return "\n".join(lines)


def _parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = [each for each in (arguments.vararg, arguments.kwarg) if each]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def _symbols(node: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(node), "statement", "exec")


def _globals_read(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        # In a class, `LIMIT = LIMIT` reads the global.
        if symbol.is_referenced() and (symbol.is_global() or scope.get_type() != "function"):
            yield symbol.get_name()
    for child in scope.get_children():
        yield from _globals_read(child)


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _run_on_import(child)


def _loop_variables(node: ast.stmt) -> Iterator[str]:
    """Those of comprehensions, which newer Pythons list among the module's names."""
    for each in _run_on_import(node):
        if isinstance(each, ast.comprehension):
            yield from (name.id for name in ast.walk(each.target) if isinstance(name, ast.Name))


def _changed_in_place(node: ast.stmt) -> Iterator[str]:
    """As by `TABLE[key] = 1`, `Model.depth = 2`, `NAMES.append(3)` or `register(Model)`."""
    for each in _run_on_import(node):
        changed: list[ast.expr] = []
        if isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(each.ctx, ast.Load):
            changed = [each]
        elif isinstance(each, ast.Expr) and isinstance(each.value, ast.Call):
            changed = [each.value.func, *each.value.args]
        for owner in changed:
            while isinstance(owner, ast.Attribute | ast.Subscript):
                owner = owner.value
            if isinstance(owner, ast.Name):
                yield owner.id


class _Renamer(ast.NodeTransformer):
    """Renames variables, but not parameters or a class's attributes, which others name."""

    def __init__(self, names: Mapping[str, str], is_class_body: bool = False) -> None:
        self.names = names
        self.is_class_body = is_class_body
        self.attributes: set[str] = set()

    def _bound(self, name: str) -> str:
        if not self.is_class_body:
            return self.names.get(name, name)
        self.attributes.add(name)
        return name

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if not isinstance(node.ctx, ast.Load):
            node.id = self._bound(node.id)
        elif node.id not in self.attributes:
            node.id = self.names.get(node.id, node.id)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.Assign:
        for part in (node.value, *node.targets):  # in the order in which Python evaluates them
            self.visit(part)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AnnAssign:
        for part in filter(None, (node.annotation, node.value, node.target)):
            self.visit(part)
        return node

    def visit_FunctionDef(self, node: Function) -> Function:
        for part in filter(None, (*node.decorator_list, node.returns)):
            self.visit(part)
        self._visit_scope(node.args, node.body)
        node.name = self._bound(node.name)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        self._visit_scope(node.args, [node.body])
        return node

    def _visit_scope(self, arguments: ast.arguments, body: list[ast.stmt] | list[ast.expr]) -> None:
        self.visit(arguments)
        hidden = {parameter.arg for parameter in _parameters(arguments)}
        inner = _Renamer({old: new for old, new in self.names.items() if old not in hidden})
        for part in body:
            inner.visit(part)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        for part in (*node.decorator_list, *node.bases, *node.keywords):
            self.visit(part)
        inner = _Renamer(self.names, is_class_body=True)
        for statement in node.body:
            inner.visit(statement)
        node.name = self._bound(node.name)
        return node

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.stmt:
        node.names = [self.names.get(name, name) for name in node.names]
        return node

    visit_Nonlocal = visit_Global

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.name = node.name and self._bound(node.name)
        return self.generic_visit(node)

    def visit_alias(self, node: ast.alias) -> ast.alias:
        if (name := node.asname or node.name) in self.names:
            node.asname = self._bound(name)
        return node
