"""`pybandit check`."""

from dataclasses import asdict

from pybandit.cli.options import AsJson, Seed
from pybandit.cli.output import print_result
from pybandit.reporting.tables import TextTable


def check_parity(seed: Seed = 0, as_json: AsJson = False) -> int:
    """Check that both backends give bit-identical results.

    Runs every policy on NumPy and on Julia, and installs Julia first if necessary. The exit code is
    1 if any result differs.

    \b
    Examples:
      pybandit check
      pybandit check --seed 7 --json
    """
    from pybandit.testing.backends import check_backends

    reports = check_backends(seed)
    failures = [f"{r.policy}: {', '.join(r.differences)}" for r in reports if r.differences]
    summary = "The backends differ." if failures else f"All {len(reports)} policies agree."
    table = TextTable(
        "NumPy against Julia: small simulations and a replay, compared bit for bit",
        ["Policy", "Problems", "Bits", "NumPy ns", "Julia ns", "Speed-up"],
        [report.format_cells() for report in reports],
        ["Times are per decision, with one worker, from one short trial.", summary, *failures],
    )
    rows = [asdict(report) | {"speed_up": report.speed_up} for report in reports]
    print_result(as_json, {"agree": not failures, "policies": rows}, table)
    return 1 if failures else 0
