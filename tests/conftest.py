"""No test sees the developer's own settings or calibration."""

import os
import tempfile

from detectllm.settings.engine import PREFIX

for name in [name for name in os.environ if name.startswith(PREFIX)]:
    del os.environ[name]
_home = tempfile.TemporaryDirectory()
os.environ[f"{PREFIX}HOME"] = _home.name
