# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d

x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: all
            capabilities: [gpu]

services:
  score: *gpu
  perturb: *gpu
