"""Writes lupi/_estimators.py: a class for each method, with the signature that its options declare.

usage: python write_estimators.py PACKAGE_FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    name: str
    type: str
    default: object
    help: str


KIND = "Literal['auto', 'columns', 'histogram', 'embedding']"
SHARED = [
    Parameter("kind", KIND, "auto", "How X is normalised; auto is histogram if its rows sum to 1, else columns"),
    Parameter("privileged_kind", f"{KIND} | None", None, "The same for X_priv; by default as X if it is as wide"),
    Parameter("folds", "int", 5, "Cross-validation folds for choosing settings; 1 takes the middle of each grid"),
    Parameter("fold_repeats", "int", 1, "How many times those folds are drawn"),
    Parameter("random_state", "int | None", 0, "As --seed"),
    Parameter("n_jobs", "int | None", None, "The most threads to use; by default one for each core"),
]
HEADER = '''"""Written by the build, from the methods' own declarations."""

from collections.abc import Sequence
from typing import Literal

from lupi._learner import Learner
'''


def value_type(option: dict[str, Any]) -> str:
    if "true" in option["choices"]:
        return "bool"
    if option["choices"]:
        return f"Literal{option['choices']}"
    return "int" if option["whole"] else "float"


def parameter_of(option: dict[str, Any]) -> Parameter:
    """The keyword argument for one of a method's settings."""
    single = value_type(option)
    return Parameter(
        name=option["name"].replace("-", "_").replace("*", "_star"),
        type=f"{single} | Sequence[{single}] | None",
        default=None,
        help=f"{option['help']} ({option['default'] or 'tuned'})",
    )


def class_name(method: str) -> str:
    """SvmMmd for svm-mmd."""
    return "".join(word.capitalize() for word in method.split("-"))


def class_text(method: str, facts: dict[str, Any]) -> str:
    """The source of a class. scikit-learn reads parameters from the signature, so each is written out."""
    own = [parameter_of(option) for option in facts["options"]]
    keys = {parameter.name: option["name"] for parameter, option in zip(own, facts["options"], strict=True)}
    parameters = own + SHARED

    return "\n".join(
        [
            f"class {class_name(method)}(Learner):",
            f'    """{facts["help"]}.\n',
            "    Each setting takes a value, a list to cross-validate over, or None for the default.\n",
            *(f"    {one.name}: {one.help}" for one in parameters),
            '    """\n',
            f"    _method = {method!r}",
            f"    _keys = {keys!r}",
            f"    _needs_privileged = {facts['privileged']}\n",
            "    def __init__(\n        self,\n        *,",
            *(f"        {one.name}: {one.type} = {one.default!r}," for one in parameters),
            "    ) -> None:",
            *(f"        self.{one.name} = {one.name}" for one in parameters),
        ]
    )


def main(package: str) -> None:
    sys.path.insert(0, package)
    import _core

    methods = json.loads(_core.describe_methods())
    names = [class_name(method) for method in methods]
    classes = [class_text(method, facts) for method, facts in methods.items()]

    parts = [f"{HEADER}\n__all__ = {names}", *classes]
    Path(package, "_estimators.py").write_text("\n\n\n".join(parts) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
