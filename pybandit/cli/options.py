"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Backend = Annotated[
    str | None,
    Option(metavar="NAME", help="numpy, julia or auto. Default: PYBANDIT_BACKEND, or else auto."),
]
Workers = Annotated[int | None, Option(metavar="N", help="Worker count. Default: usable cores.")]
Seed = Annotated[int, Option(metavar="N", help="Random seed. It determines every result.")]
ReplayRuns = Annotated[
    int | None,
    Option(metavar="N", help="Replays of each policy. Default: 32. One separates no learner."),
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Output directory for tables and plots.")]
