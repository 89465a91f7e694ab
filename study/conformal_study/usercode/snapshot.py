"""The text of a user's modules, read once and importable in any process.

Every worker runs the text that the manifest vouches for, whatever it imported earlier, whether
or not it shares a disk, and even if the files are edited during the run.
"""

import ast
import hashlib
import importlib.abc
import importlib.metadata
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

# Never imported a second time, even from a checkout.
_SHARED = {"__main__", "conformal_study", "joblib", "numpy", "pandas", "scipy", "sklearn"}
_STDLIB = sysconfig.get_path("stdlib")
_imported: dict["Snapshot", dict[str, ModuleType]] = {}


@dataclass(frozen=True)
class ModuleText:
    name: str
    path: str
    text: bytes


@dataclass(frozen=True)
class Snapshot(importlib.abc.Loader):
    modules: tuple[ModuleText, ...]
    libraries: tuple[str, ...]  # the installed packages that they import

    def digests(self) -> dict[str, str]:
        found = {f"module {m.name}": hashlib.sha256(m.text).hexdigest() for m in self.modules}
        providers = _providers(self.libraries, tuple(sys.path)) if self.libraries else {}
        for library in self.libraries:
            for name in providers.get(library, []):
                found[f"library {name}"] = importlib.metadata.version(name)
        return found

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Serve these modules to `import`, then put back any of the same names."""
        names = [module.name for module in self.modules]
        displaced = {name: sys.modules.pop(name) for name in names if name in sys.modules}
        own = _imported.setdefault(self, {})
        sys.modules.update(own)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            own.update({name: sys.modules.pop(name) for name in names if name in sys.modules})
            sys.modules.update(displaced)

    # The next two are the import system's finder and loader protocols.
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        for module in self.modules:
            if module.name == name:
                file = Path(module.path)
                return importlib.util.spec_from_file_location(
                    name,
                    file,
                    loader=self,
                    submodule_search_locations=[str(file.parent)] if _is_package(file) else None,
                )
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = next(m for m in self.modules if m.name == module.__name__)
        exec(compile(source.text, source.path, "exec"), vars(module))


@lru_cache(maxsize=16)
def _providers(libraries: tuple[str, ...], path: tuple[str, ...]) -> Mapping[str, list[str]]:
    """It reads the list of every installed file, so it is asked anew only for other libraries."""
    return importlib.metadata.packages_distributions()


def take_snapshot(modules: list[str], folder: Path | None) -> Snapshot:
    """`modules` and all that they import, looked up in `folder` first; installed code is left."""
    found: dict[str, ModuleText] = {}
    libraries: set[str] = set()
    waiting, seen = list(modules), set()
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if (
            name in seen
            or top in _SHARED
            or (top in sys.stdlib_module_names and not (folder and name in modules))
        ):
            continue
        seen.add(name)
        root = folder if folder and _is_users(folder, name) else _root_on_path(top)
        if root is None:
            libraries.add(top)
        elif file := _file(root, name):
            found[name] = ModuleText(name, str(file), file.read_bytes())
            waiting += _imports(found[name])
            parts = name.split(".")
            for depth in range(1, len(parts)):
                # A folder without __init__.py is a package all the same.
                parent, init = ".".join(parts[:depth]), root.joinpath(*parts[:depth], "__init__.py")
                found.setdefault(parent, ModuleText(parent, str(init), b""))
                waiting.append(parent)
    texts = tuple(found[name] for name in sorted(found))
    return Snapshot(texts, tuple(sorted(libraries - set(found))))


def is_installed(file: str) -> bool:
    path = Path(file)
    packaged = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(packaged) or path.is_relative_to(_STDLIB) or _is_recorded(path)


def _is_recorded(path: Path) -> bool:
    """Whether an installer lists this file or folder as its own, as after `pip install --target`.

    The user's modules may lie in the same folder, so a *.dist-info beside them is not enough.
    """
    for root in path.parents:
        name = re.escape(os.fsencode(path.relative_to(root).as_posix()))
        listed = re.compile(b"^" + name + b"[,/]", re.MULTILINE)
        if any(listed.search(record.read_bytes()) for record in root.glob("*.dist-info/RECORD")):
            return True
    return False


def _is_users(folder: Path, name: str) -> bool:
    """A library in the study's folder counts as installed only if Python looks there anyway."""
    file, searched = _file(folder, name), (Path(entry).absolute() for entry in sys.path)
    return file is not None and not (folder in searched and _is_recorded(file))


def _is_package(file: Path) -> bool:
    return file.name == "__init__.py"


def _file(root: Path, name: str) -> Path | None:
    base = root.joinpath(*name.split("."))
    return next((f for f in (base / "__init__.py", Path(f"{base}.py")) if f.is_file()), None)


def _root_on_path(top: str) -> Path | None:
    """The folder from which Python would import `top`, unless that is installed code."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):
            place = next(iter(spec.submodule_search_locations or []), spec.origin)
            if place and Path(place).exists() and not is_installed(place):
                return Path(place).parent
    return None


@lru_cache(maxsize=256)
def _imports(module: ModuleText) -> tuple[str, ...]:
    """Every name that may be a module which `module` imports, also inside its functions."""
    package = module.name if _is_package(Path(module.path)) else module.name.rpartition(".")[0]
    try:
        tree = ast.parse(module.text)
    except (SyntaxError, ValueError):
        return ()  # the import itself will report it
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return tuple(names)
