"""What a module's forward depended on when it was recognised, beside its parameters."""

import inspect
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, NoneType

from torch import nn

# Each stays equal to itself when a model is copied or pickled.
_COMPARABLE_TYPES = (bool, int, float, str, NoneType, FunctionType, BuiltinFunctionType)


def _names_in_methods(kind: type) -> set[str]:
    """Leaving out what only __init__ names, such as a layer's index, lets layers share a class."""
    names: set[str] = set()
    for own in kind.__mro__:
        for name, member in vars(own).items() if own is not nn.Module else ():
            member = member.fget if isinstance(member, property) else member
            if isinstance(member, FunctionType) and name not in ("__init__", "extra_repr"):
                names.update(member.__code__.co_names, inspect.unwrap(member).__code__.co_names)
    return names - {"training"}


@dataclass(frozen=True)
class Settings:
    attributes: tuple[tuple[str, object], ...]
    child_names: tuple[str, ...]
    # The children whose work a kernel takes over: each one's name, class and own settings.
    inner: tuple[tuple[str, type, "Settings"], ...]

    @staticmethod
    def of(module: nn.Module, inner_names: tuple[str, ...] = ()) -> "Settings":
        names = sorted(_names_in_methods(type(module)) & vars(module).keys())
        values = [(name, vars(module)[name]) for name in names]
        inner = [(name, module.get_submodule(name)) for name in inner_names]
        return Settings(
            tuple((name, value) for name, value in values if type(value) in _COMPARABLE_TYPES),
            tuple(module._modules),
            tuple((name, type(child), Settings.of(child)) for name, child in inner),
        )

    def hold_for(self, module: nn.Module) -> bool:
        children = module._modules
        if tuple(children) != self.child_names:
            return False
        for name, value in self.attributes:
            now = getattr(module, name, None)
            if type(now) is not type(value) or (now is not value and now != value):
                return False
        for name, kind, own in self.inner:
            child = children[name]
            if child is None or not own.hold_for(child) or type(child) is not kind:
                return False
        return True
