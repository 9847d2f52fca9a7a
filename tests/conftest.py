"""No test sees the developer's own settings."""

import os

from detectllm.settings.engine import PREFIX

for name in [name for name in os.environ if name.startswith(PREFIX)]:
    del os.environ[name]
