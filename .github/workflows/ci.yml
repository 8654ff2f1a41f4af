name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Every suite, on the Debian whose packages and linters the tests are written for.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the tests of a deploy build the first release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: THOROUGH=1 .ci/run

  php:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        php: ["8.2", "8.3", "8.4", "8.5"]
        threads: [nts, zts]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          extensions: mysqli, opcache, pcntl, pdo_mysql, pdo_pgsql, pdo_sqlite, pgsql, posix, sqlite3
          coverage: none
        env:
          phpts: ${{ matrix.threads }}
      # Revolt, for the second run of the tests with fibers.
      - run: composer install --no-interaction
      - run: make test-php test-php-jit test-soak test-docs
