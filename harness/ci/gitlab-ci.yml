# A nightly run, sharded over runners that all have the same card and driver.
# Include this from .gitlab-ci.yml, set the runners' tag, DEVICE and BASELINE, and add a schedule.
variables:
  DEVICE: navi21
  BASELINE: baselines/navi21.txt

.foldcheck:
  tags: [navi21]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      when: always

foldcheck-shard:
  extends: .foldcheck
  parallel: 4
  timeout: 1h
  script:
    - harness/nightly "$DEVICE" "$BASELINE" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
  artifacts:
    when: always
    paths: [results/nightly/]
    reports:
      junit: results/nightly/*/*/junit.xml

# Only the whole run can show that a shard, a mode or a probe has gone missing.
foldcheck-merge:
  extends: .foldcheck
  needs: [foldcheck-shard]
  script:
    - harness/run merge results/nightly/*/*/run.json --baseline "$BASELINE" -o tonight.json
  artifacts:
    when: always
    paths: [tonight.json]
