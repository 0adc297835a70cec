"""All that each release offered still works, and what it stored still opens."""

import subprocess
import sys


def test_nothing_that_was_released_is_lost(seamline, corpus):
    command = [sys.executable, corpus.parent / "tools/released", "--seamline", seamline.path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
