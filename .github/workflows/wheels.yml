# The release workflow calls this, and attaches every artifact whose name starts with "artifacts-".
name: Wheels

on:
  workflow_call:
    inputs:
      plan:
        required: true
        type: string

jobs:
  wheel:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - uses: actions/upload-artifact@v4
        with:
          name: artifacts-wheel-${{ matrix.target }}
          path: wheels/*.whl
