"""Read from source code what it does and what it uses, without what it only says to people."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

DISPLAY = {"fairsweep.evaluation.metrics": {"label", "headline"}}  # keywords there, only shown
IMPORTERS = ("import_module", "__import__", "resolve_name", "get_class", "get_method", "get_object")
NEVER_RUN = ("TYPE_CHECKING", "__name__ == '__main__'")


class Code:
    """Some statements, less their comments, docstrings, layout and error messages."""

    def __init__(self, statements: Iterable[ast.AST]) -> None:
        self.names: set[str] = set()  # that it uses
        self.imports: set[str] = set()  # as dotted paths
        self._tokens: list[Any] = []
        self._read(list(statements), runs=True)
        self.digest = hashlib.sha256(repr(self._tokens).encode()).hexdigest()

    def _read(self, node: Any, runs: bool) -> None:
        match node:
            case list():
                for item in node:
                    self._read(item, runs)
                self._tokens.append("]")
            case ast.Name():
                self._tokens.append(node.id)
                self.names.update([node.id] * runs)
            case ast.Constant():
                self._tokens.append((node.value,))
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Raise(exc=ast.Call(func=ast.Name(id=name)) as error) if _is_message(
                name, error
            ):
                self._tokens.append(f"raise {name}")
            case ast.AST():
                if isinstance(node, ast.Import | ast.ImportFrom):
                    self.imports.update(path for _, path in _imported(node))
                elif isinstance(node, ast.Call):
                    self.imports.update(_imported_by_name(node))
                self._tokens.append(type(node).__name__)
                for field in node._fields:
                    hint = field == "returns" or (field == "annotation" and type(node) is ast.arg)
                    self._read(getattr(node, field, None), runs and not hint)
            case _:
                self._tokens.append(node)


class Module:
    """Its top-level statements, by the name that they define. The name "" has all others."""

    def __init__(self, name: str, source: bytes) -> None:
        self.name, self.imports = name, dict[str, set[str]]()
        self.statements: dict[str, list[ast.stmt]] = defaultdict(list)
        tree = ast.parse(source)
        for call in ast.walk(tree) if name in DISPLAY else []:
            if isinstance(call, ast.Call):
                call.keywords = [each for each in call.keywords if each.arg not in DISPLAY[name]]
        for statement in tree.body:
            if isinstance(statement, ast.If) and ast.unparse(statement.test) in NEVER_RUN:
                continue
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for local, path in _imported(statement):
                    self.imports.setdefault(local, set()).add(path)
            else:
                for defined in _defined(statement):
                    self.statements[defined].append(statement)
        self.code = cache(self._code)

    def _code(self, name: str) -> tuple[str, set[str]]:
        """The digest of a definition, and the dotted paths of all that it uses."""
        code = Code(self.statements.get(name, []))
        uses = code.imports | {f"{self.name}.{n}" for n in code.names if n in self.statements}
        for used in {*code.names, name, "*"}:
            uses |= self.imports.get(used, set())
        return code.digest, uses


class Package:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        """`sources` are by the dotted names of their modules."""
        self.sources = sources
        self._module = cache(lambda name: Module(name, sources[name]))

    @cached_property
    def digest(self) -> str:
        """Of every byte, which is much quicker than reading the code."""
        texts = (self.sources[name] for name in sorted(self.sources))
        return hashlib.sha256(b"\0".join(texts)).hexdigest()

    def reached(self, paths: Iterable[str]) -> dict[str, tuple[str, list[str]]]:
        """Every definition that these dotted paths lead to, with its digest and what it uses.

        A path to a module stands for all of it. What a module does on import always counts.
        """
        found, seen, unread = {}, set(), list(paths)
        while unread:
            if (path := unread.pop()) in seen or not (split := self._split(path)):
                continue
            seen.add(path)
            module, name = self._module(split[0]), split[1]
            if name in (None, "*"):
                unread += [f"{module.name}.{n}" for n in (*module.statements, *module.imports, "")]
                continue
            digest, uses = module.code(name)
            if uses or name in module.statements:
                found[f"{module.name}.{name}"] = digest, sorted(uses)
            unread += [*uses, f"{module.name}."]
            if not name:
                imported = (self._split(p) for paths in module.imports.values() for p in paths)
                unread += [f"{each[0]}." for each in imported if each]
                unread.append(f"{module.name.rpartition('.')[0]}.")
        return found

    def _split(self, path: str) -> tuple[str, str | None] | None:
        """The module of a dotted path, and its top-level name there."""
        parts = path.replace(":", ".").split(".")
        for length in range(len(parts), 0, -1):
            if (module := ".".join(parts[:length])) in self.sources:
                return module, parts[length] if parts[length:] else None
        return None


def _is_message(exception: str, call: ast.Call) -> bool:
    """An exception may also carry a value, to the code that catches it."""
    text = not call.keywords and all(
        isinstance(each, ast.JoinedStr) or isinstance(getattr(each, "value", 0), str)
        for each in call.args
    )
    return exception == "UserError" or (exception.endswith("Error") and text)


def _imported_by_name(call: ast.Call) -> list[str]:
    match call.func, call.args:
        case ast.Name(id=name) | ast.Attribute(attr=name), [ast.Constant(value=str(path)), *_]:
            return [path] * (name in IMPORTERS)
    return []


def _imported(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that it binds, and the dotted path behind it."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield alias.asname or alias.name.partition(".")[0], alias.name
        else:
            yield alias.asname or alias.name, f"{'.' * node.level}{node.module}.{alias.name}"


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=names)]):
            return [getattr(name, "id", "") for name in names]
        case ast.Expr(value=ast.Constant()):
            return []
    return [""]
