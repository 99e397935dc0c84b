"""Work on threads ends, whatever the other threads are doing."""

import subprocess
import sys

BESIDE_AN_IMPORT = """
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from evenface.core.parallel import thread_map

with ThreadPoolExecutor(1) as pool:
    loading = pool.submit(import_module, "matplotlib.figure")
    while not loading.done():
        assert thread_map(abs, [-1]) == [1]
    loading.result()
"""


def test_a_map_does_not_deadlock_with_an_import_as_when_an_audit_will_be_saved():
    subprocess.run([sys.executable, "-c", BESIDE_AN_IMPORT], check=True, timeout=120)
