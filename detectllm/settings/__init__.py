"""Settings, read from `DETECTLLM_*` environment variables."""
