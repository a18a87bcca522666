"""Finding a user's own classes, without Hydra, and telling when their code has changed."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from raterfuse import fusion
from raterfuse.errors import InputError, require
from raterfuse.fusion.method import Method
from raterfuse.fusion.treatment import Treatment
from raterfuse.settings import hints_of, typed
from raterfuse.storage.cache import digest, library_name, library_versions


def look_in(*folders: Path | None) -> None:
    """Let a ``_target_`` name the modules in these folders, and in the working folder."""
    for folder in (*filter(None, folders), Path()):
        require(folder.is_dir(), f"{folder} is not a folder of configs.")
        if str(folder.absolute()) not in sys.path:
            sys.path.append(str(folder.absolute()))


@cache
def locate(key: str, target: str) -> Callable[..., Any]:
    """The class or function that the ``_target_`` below `key` names."""
    try:
        found: Callable[..., Any] = resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{key}._target_ is {target!r}, which cannot be imported ({error}). "
            "Put its module in the working folder or in --config-dir, or install it."
        ) from None
    require(callable(found), f"{key}._target_ is {target!r}, which is not a class or a function.")
    return found


def method_class(target: str) -> type[Method]:
    """The fusion method that a ``_target_`` names."""
    found = locate("fusion", target)
    if not (inspect.isclass(found) and issubclass(found, Method)):
        raise InputError(f"{target} is not a raterfuse.fusion.method.Method.")
    return found


def find_method(
    name: str | None, given: Mapping[str, Any], config_dir: Path | None = None
) -> tuple[str, type[Method], dict[str, Any]]:
    """The name, class and settings of the method that `fuse` or `check` is asked for.

    As in `run`, it is one of ours, the file ``fusion/<name>.yaml`` in `config_dir`, or ``fusion._target_``.
    """
    name, settings = name or fusion.DEFAULT, dict(given)
    if config_dir or "_target_" in given:
        look_in(config_dir)
    if config_dir and (file := config_dir / "fusion" / f"{name}.yaml").is_file():
        settings = _read_method(file) | settings
    kind = method_class(str(settings.pop("_target_"))) if "_target_" in settings else fusion.find(name)
    hints = hints_of(Treatment) | hints_of(kind)
    settings = {key: typed(f"fusion.{key}", value, hints.get(key, Any)) for key, value in settings.items()}
    return kind.__name__ if "_target_" in given else name, kind, settings


def import_methods(config_dir: Path) -> None:
    """Import each method in `config_dir`, so that the raters which it fitted can be opened."""
    look_in(config_dir)
    for file in sorted(config_dir.glob("fusion/*.yaml")):
        method_class(_read_method(file)["_target_"])


def own_code(node: object) -> list[str]:
    """Hashes of the user's code that a config names, so that an edit to it is never served from a cache."""
    if not isinstance(node, dict | list):
        return []
    children = node.values() if isinstance(node, dict) else node
    found = [code for child in children for code in own_code(child)]
    if isinstance(node, dict) and "_target_" in node:
        package = str(node["_target_"]).partition(".")[0]
        if package != "raterfuse" and library_name(package) not in library_versions():
            found.append(_source_hash(package))
    return found


def _read_method(file: Path) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not YAML: {error}") from None
    require(isinstance(settings, dict) and "_target_" in settings, f"{file} names no _target_.")
    plain = "defaults" not in settings and "${" not in str(settings)
    require(plain, f"{file} has a defaults list or an interpolation, which only `raterfuse run` reads.")
    return dict(settings)


@cache
def _source_hash(package: str) -> str:
    """A user's code may import any library, so all that are installed count too."""
    try:
        module = resolve_name(package)
    except (ImportError, ValueError, SyntaxError):  # whoever builds the target explains that
        return ""
    if folders := getattr(module, "__path__", None):
        sources = [file for folder in folders for file in Path(folder).rglob("*.py")]
    elif file := getattr(module, "__file__", None):
        # A lone module may import the modules and the packages beside it.
        beside = Path(file).parent
        packages = [] if beside.name == "site-packages" else filter(_is_imported, beside.iterdir())
        sources = [*beside.glob("*.py"), *(file for folder in packages for file in folder.rglob("*.py"))]
    else:
        sources = []
    installed = {record.name for folder in sys.path for record in Path(folder).glob("*.dist-info")}
    return digest(sorted(sources), sorted(installed))


def _is_imported(folder: Path) -> bool:
    return folder in map(Path, getattr(sys.modules.get(folder.name), "__path__", ()))
