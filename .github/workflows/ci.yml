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

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: .ci/run lint packages unpacked

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update && rustup default stable
      - run: .ci/run test harness
      - run: cargo run --release -- platforms --machine ${{ matrix.os }} --json > ${{ matrix.os }}.json
      - uses: actions/upload-artifact@v7
        with:
          name: golden-${{ matrix.os }}
          path: ${{ matrix.os }}.json

  compare:
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          pattern: golden-*
          path: results
          merge-multiple: true
      - run: rustup update stable && rustup default stable
      - run: cargo run -- platforms --merge results/*.json

  foreign:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: .ci/platforms wasm32-unknown-unknown
        env:
          CHROMIUM: google-chrome

  integrations:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - uses: chickensoft-games/setup-godot@v2
        with:
          version: 4.6.3
          use-dotnet: false
      - run: .ci/run integrations
        env:
          CHROMIUM: google-chrome

  soak:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: cargo run --release -- soak --seeds 0..10000 --shard ${{ matrix.shard }}/6 --out failures
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: soak-failures-${{ matrix.shard }}
          path: failures
