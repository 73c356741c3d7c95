# The systems that .ci/run cannot stand in for. docs/platforms.md says what each job covers.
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

jobs:
  everything:
    name: Debian 12, with the linters and fuzzers
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: node:20-bookworm
      # The tests mount a small disk, make namespaces and open perf events.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  debian:
    name: Debian 13
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:trixie
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: ./run-tests

  ubuntu:
    name: Ubuntu
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./quickstart
      - run: ./run-tests

  arm:
    name: Ubuntu on Arm
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./quickstart
      - run: scripts/install-packages test
      - run: cmake --preset release -DBUILD_TESTING=ON && cmake --build --preset release
      - run: ctest --preset release
      - run: /usr/bin/python3 -m pytest --numprocesses=auto test/scenarios test/heap

  fedora:
    name: Fedora
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: fedora:latest
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: >
          dnf install --assumeyes binutils-devel binutils-gold clang cli11-devel cmake compiler-rt
          cpp-httplib-devel fmt-devel gcc-c++ glibc-static gmock-devel google-benchmark-devel gtest-devel json-devel
          libasan libdwarf-devel libomp-devel libstdc++-static libtsan libubsan libzstd-devel lld llvm
          ninja-build pkgconf python3-pytest python3-pytest-xdist utf8cpp-devel xz-devel zlib-devel
      - run: cmake --preset release && cmake --build --preset release
      - run: ctest --preset release
      - run: python3 -m pytest --numprocesses=auto test/scenarios

  windows:
    name: Windows, with cl /Gh /GH
    runs-on: windows-2022
    timeout-minutes: 60
    defaults:
      run:
        shell: cmd
    steps:
      - uses: actions/checkout@v4
      - run: echo VCPKG_ROOT=%VCPKG_INSTALLATION_ROOT%>> "%GITHUB_ENV%"
      - run: cmake --preset windows && cmake --build --preset windows
      - run: cmake --install build/windows --config Release --prefix "%RUNNER_TEMP%\ticktree"
      - run: echo %RUNNER_TEMP%\ticktree\bin>> "%GITHUB_PATH%"
      - run: ticktree doctor
      - name: Through `ticktree cc cl`, and through CMake with Visual Studio's generator
        run: |
          call "%ProgramFiles%\Microsoft Visual Studio\2022\Enterprise\VC\Auxiliary\Build\vcvars64.bat"
          python test\platforms\first_steps.py "cl /O2 /Zi /EHsc" "cl /Od /Ob0 /Zi /EHsc /TP"
