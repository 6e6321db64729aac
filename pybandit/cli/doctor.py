"""`pybandit doctor`."""

from pybandit.backends.julia import runtime
from pybandit.cli.options import AsJson
from pybandit.cli.output import print_result
from pybandit.reporting.tables import MISSING, escape_control_characters


def diagnose_installation(as_json: AsJson = False) -> int:
    """Print the Julia host, versions, paths and problems.

    Installs and starts nothing. The exit code is 1 if there is a problem.

    \b
    Examples:
      pybandit doctor
      pybandit doctor --json
    """
    diagnosis = runtime.diagnose()
    name_width = max(map(len, [*diagnosis["versions"], *diagnosis["paths"]]))
    sections = [f"Host: {diagnosis['host'] or 'none'}"]
    for key in ("versions", "paths"):
        lines = [
            f"  {name:{name_width}}  {escape_control_characters(value or MISSING)}"
            for name, value in diagnosis[key].items()
        ]
        sections.append("\n".join([key.capitalize(), *lines]))
    problems = [f"Problem: {problem}" for problem in diagnosis["problems"]]
    print_result(as_json, diagnosis, *sections, *(problems or ["No problem found."]))
    return 1 if problems else 0
