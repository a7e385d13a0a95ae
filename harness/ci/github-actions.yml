# A nightly run, sharded over self-hosted runners that all have the same card and driver.
# Copy this to .github/workflows/, and set the runners' label, DEVICE and BASELINE.
name: foldcheck nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  DEVICE: navi21
  BASELINE: baselines/navi21.txt

jobs:
  shard:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: harness/nightly "$DEVICE" "$BASELINE" --shard "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results/nightly/

  # Only the whole run can show that a shard, a mode or a probe has gone missing.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: shards
      - run: harness/run merge shards/*/*/*/run.json --baseline "$BASELINE" -o tonight.json
      - if: ${{ !cancelled() && hashFiles('tonight.json') != '' }}
        run: harness/run report tonight.json --format markdown >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tonight
          path: tonight.json
