"""Fusion methods. The method ``name`` is the class ``METHOD`` of the module ``raterfuse.fusion.name``."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from raterfuse.errors import require, unknown
from raterfuse.fusion.method import Method
from raterfuse.fusion.treatment import Treated, Treatment
from raterfuse.ratings import Corpus, Golds, Ratings, as_corpus
from raterfuse.settings import configure, defaults

DEFAULT = "consensus"


def names() -> list[str]:
    return [name for name in _modules() if _method_in(name)]


def find(name: str) -> type[Method]:
    method = _method_in(name) if name in _modules() else None
    if method is None:
        raise unknown("fusion method", name, names())
    return method


def settings_of(method: Callable[..., Method]) -> dict[str, Any]:
    """Every setting that `build` takes for `method`, with its default."""
    return defaults(method) | _treatment_of(method)


def build(method: str | Callable[..., Method], settings: Mapping[str, Any], prefix: str = "") -> Method:
    """A method from its name or class, and settings as a user gave them: its own, and a `Treatment`'s."""
    target = find(method) if isinstance(method, str) else method
    known, common = settings_of(target), _treatment_of(target)
    for name in settings:
        if name not in known:
            raise unknown("setting", prefix + name, (prefix + key for key in known))
    built = configure(target, {name: v for name, v in settings.items() if name not in common}, prefix)
    treatment = configure(Treatment, {name: v for name, v in settings.items() if name in common}, prefix)
    return built if treatment == Treatment() else Treated(method=built, treatment=treatment)


def fuse(corpus: Corpus | Ratings, method: str | type[Method] | Method = DEFAULT, **settings: Any) -> Golds:
    """Fit a fusion method on ratings, and fuse each clip.

    Args:
        corpus: The ratings of each clip, by its name. A lone `Ratings` is named "clip".
        method: A method's name, its class, or a method that has its settings already.
        **settings: The method's own settings, and those of every method, such as `smooth_after_s`.

    Returns:
        The gold standard of each clip, by its name.

    Example:
        >>> fuse({"clip": Ratings([[1, 2], [3, 4]], rate_hz=1.0)}, "mean")["clip"].values
        array([2., 3.])
    """
    corpus = as_corpus(corpus)
    if isinstance(method, str | type):
        method = build(method, settings)
    else:
        require(not settings, "Give settings with a method's name or class, or inside the method itself.")
    return Golds(method.fit(corpus).fuse_all(corpus))


def _treatment_of(method: Callable[..., Method]) -> dict[str, Any]:
    """The settings common to all methods, less any that `method` has under the same name."""
    own = defaults(method)
    return {name: default for name, default in defaults(Treatment).items() if name not in own}


def _modules() -> list[str]:
    return [module.name for module in iter_modules(__path__)]


def _method_in(module: str) -> type[Method] | None:
    return getattr(import_module(f"{__name__}.{module}"), "METHOD", None)
