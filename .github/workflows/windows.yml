name: Tests on Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/build-windows --tests
      - uses: actions/upload-artifact@v4
        with:
          name: build-windows-tests
          path: build-windows-tests/**/*.exe
          if-no-files-found: error
          retention-days: 3

  test:
    needs: build
    runs-on: windows-latest
    steps:
      # The tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: build-windows-tests
          path: build-windows-tests
      - run: scripts/test-on-windows
        shell: bash
