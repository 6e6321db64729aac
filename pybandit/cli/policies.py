"""`pybandit policies`."""

import inspect
from dataclasses import fields
from textwrap import indent
from typing import Annotated, Any

from typer import Argument

from pybandit.cli.options import AsJson
from pybandit.cli.output import print_result
from pybandit.core.registry import get_classes
from pybandit.core.validation import make_unknown_name_error
from pybandit.policies.base import REWARD_KIND_DESCRIPTIONS, Policy


def list_policies(
    name: Annotated[str | None, Argument(help="Print this policy's full documentation.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the policies with their default parameters.

    Each is printed as a spec, the syntax of `replay --policy` and experiment files. A default of
    None is derived from the problem, or disables the option.

    \b
    Examples:
      pybandit policies
      pybandit policies LinUCB
    """
    classes = get_classes("policy")
    if name is not None and name not in classes:
        raise make_unknown_name_error("policy", name, classes)
    entries = [_describe_policy(key, cls()) for key, cls in classes.items() if name in (None, key)]
    print_result(as_json, entries, *(_format_entry(entry, name is not None) for entry in entries))


def _describe_policy(name: str, policy: Policy) -> dict[str, Any]:
    defaults = {f.name: getattr(policy, f.name) for f in fields(policy)}  # type: ignore[arg-type]
    requirements = {
        "contexts": policy.needs_context,
        "features for each arm": policy.needs_arm_features,
        f"rewards that are {REWARD_KIND_DESCRIPTIONS[policy.rewards]}": policy.rewards != "real",
    }
    return {
        "name": name,
        "spec": repr(policy),
        "parameters": {
            key: value if isinstance(value, int | float | None) else repr(value)
            for key, value in defaults.items()
        },
        "needs": [requirement for requirement, applies in requirements.items() if applies],
        "description": inspect.getdoc(policy) or "",
    }


def _format_entry(entry: dict[str, Any], verbose: bool) -> str:
    """Return the spec, docstring summary and requirements; if `verbose`, the whole docstring."""
    summary = entry["description"].partition("\n\n")[0]
    requirements = f"Needs {' and '.join(entry['needs'])}." if entry["needs"] else ""
    if verbose:
        body = "\n\n".join(filter(None, [requirements, entry["description"]]))
    else:
        body = "\n".join(filter(None, [summary, requirements]))
    return f"{entry['spec']}\n{indent(body, '  ')}"
