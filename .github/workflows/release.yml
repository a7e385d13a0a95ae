# For a tag such as v0.2.0: builds the downloads, runs each, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  downloads:
    runs-on: ubuntu-latest
    # harness/dist-test takes Wine and the Arm drivers from Debian.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: harness/dist
      - run: harness/dist-test
      - run: apt-get install --yes --no-install-recommends gh
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
