name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      # Debian, whose Chromium is a plain package.
      image: python:3.11-bookworm
      # Tests kill processes, whose orphans need reaping, and one reads the checkout as another user.
      options: --init --cap-add DAC_READ_SEARCH --shm-size 1g
    steps:
      - uses: actions/checkout@v4
      # The container's user does not own the checkout, and tests run git in it.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
