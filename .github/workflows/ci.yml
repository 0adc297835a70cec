name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CCACHE_DIR: ${{ github.workspace }}/.cache/ccache
  CCACHE_MAXSIZE: 500M

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: .cache/ccache
          key: test-${{ matrix.os }}-${{ github.sha }}
          restore-keys: test-${{ matrix.os }}-
      - run: tools/test

  newest-libraries:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/setup --dev
      - run: tools/test-newest

  wheels:
    strategy:
      fail-fast: false
      matrix:
        # A wheel runs on the system that built it and on later ones.
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          # The wheel for 3.12 also serves every later release.
          python-version: |
            3.10
            3.11
            3.12
      - run: tools/setup
      - run: for version in 3.10 3.11 3.12; do PYTHON=python$version tools/wheel; done
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl

  # On machines that have none of the build's packages.
  try-wheels:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          sparse-checkout: |
            tests/examples
            tools/action
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: pip install --no-index --find-links dist seamline
      - run: seamline plan tests/examples/keyword_spotter.mlpackage -o plan.svg -o plan.png -o plan.pdf
      - uses: ./tools/action
        with:
          model: tests/examples/keyword_spotter.mlpackage
          max-switches: 6
          wheels: dist
