"""What importing the package loads, in a fresh process."""

import subprocess
import sys


def test_import_loads_neither_polars_nor_scipy():
    code = "import sys, pybandit.logs; sys.exit('polars' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
