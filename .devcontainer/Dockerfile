# `make lab` and `make test` find micromamba here, and build .venv/ with it.
FROM mambaorg/micromamba:2 AS micromamba

FROM mcr.microsoft.com/devcontainers/base:bookworm
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
# Chromium is for the browser tests.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends make chromium \
    && rm -rf /var/lib/apt/lists/*
