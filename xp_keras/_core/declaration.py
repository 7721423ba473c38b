"""Marking a function as public, and saying which of its arguments are data."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Literal, TypeVar

from xp_keras._core.typing import Kernel

_Function = TypeVar("_Function", bound=Kernel)
Role = Literal["promoted", "apart", "indices", "mask"]


@dataclass(frozen=True, eq=False)
class Declaration:
    """A function that is written once."""

    body: Kernel
    #: The role of each parameter that is data. The others say what to compute.
    roles: dict[str, Role]
    needs_values: bool

    @cached_property
    def _whole_signature(self) -> inspect.Signature:
        return inspect.signature(self.body)

    @cached_property
    def namespace_keyword(self) -> str:
        """The keyword through which the body takes its namespace, the last named one: `xp`, unless that is taken."""
        parameters = self._whole_signature.parameters.values()
        return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY][-1]

    @cached_property
    def signature(self) -> inspect.Signature:
        """The signature that users see."""
        signature = self._whole_signature
        parameters = dict(signature.parameters)
        del parameters[self.namespace_keyword]
        return signature.replace(parameters=list(parameters.values()))


_DECLARATIONS: list[Declaration] = []


def public(
    promoted: str = "", *, apart: str = "", indices: str = "", mask: str = "", needs_values: bool = False
) -> Callable[[_Function], _Function]:
    """Declare a member of every namespace, and name its data by the way in which they promote.

    The `promoted` operands meet in one dtype, and those `apart` have a promotion of their own. `indices` are integers
    and a `mask` is boolean. With `needs_values`, the result's shape or type depends on the values.
    """
    named: dict[Role, str] = {"promoted": promoted, "apart": apart, "indices": indices, "mask": mask}

    def declare(body: _Function) -> _Function:
        roles = {name: role for role, names in named.items() for name in names.split()}
        _DECLARATIONS.append(Declaration(body, roles, needs_values))
        return body

    return declare


def declared_in(*modules: ModuleType) -> dict[str, Declaration]:
    """Return the public functions of some modules, by name."""
    names = {module.__name__ for module in modules}
    return {each.body.__name__: each for each in _DECLARATIONS if each.body.__module__ in names}
