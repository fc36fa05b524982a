# Include from .gitlab-ci.yml, add a pipeline schedule, and see docs/ci.md.
#
# An included list of stages would replace yours or be replaced by it, so there is none: every job is in the
# default stage, `test`, and `needs` puts them in order.

.chaos-nightly:
  image: rust:1.95
  # GitLab.com ends any job after 3 hours, and a job that is ended uploads nothing. So the deadline and the
  # teardown fit inside the script's limit, and that leaves time for the upload.
  timeout: 3h
  variables:
    CHAOS: bin/chaos
    CHAOS_DEADLINE: 120m
    CHAOS_TEARDOWN: 45m
    RUNNER_SCRIPT_TIMEOUT: 170m
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  before_script:
    - export PATH="$PWD/bin:$PATH"

# Only from a schedule on a protected branch: a suite is code, and these jobs hold a role in your account.
.chaos-real:
  extends: .chaos-nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_REF_PROTECTED == "true" && $CHAOS_ACCOUNT
      when: always
  resource_group: chaos-account
  id_tokens:
    CHAOS_ID_TOKEN: {aud: sts.amazonaws.com}
  variables:
    CHAOS_CLOUD: aws
    CHAOS_REPORTS: reports/real
    AWS_REGION: us-east-1
    AWS_ROLE_ARN: $CHAOS_ROLE
    AWS_WEB_IDENTITY_TOKEN_FILE: /tmp/chaos-id-token
  before_script:
    - export PATH="$PWD/bin:$PATH"
    - printf %s "$CHAOS_ID_TOKEN" >"$AWS_WEB_IDENTITY_TOKEN_FILE"
    - unset CHAOS_ID_TOKEN

chaos-build:
  extends: .chaos-nightly
  script:
    # In a repository of your own, use `cargo install --locked --root . --git <the URL of chaos>`.
    - cargo install --locked --root . --path .
    - curl -fsSLo terraform.zip https://releases.hashicorp.com/terraform/1.15.5/terraform_1.15.5_linux_amd64.zip
    - unzip terraform.zip terraform -d bin
  cache: {key: chaos, paths: [target]}
  artifacts: {paths: [bin]}

chaos-embedded:
  extends: .chaos-nightly
  needs: [chaos-build]
  parallel: 3
  script:
    - ci/nightly run "$CI_NODE_INDEX/$CI_NODE_TOTAL" suites suites/regressions --driver sdk,terraform
  artifacts: {when: always, paths: [reports/nightly]}

chaos-embedded-report:
  extends: .chaos-nightly
  needs: [chaos-build, chaos-embedded]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - ci/nightly merge
  artifacts:
    when: always
    paths: [reports/nightly/merged]
    reports: {junit: reports/nightly/merged/junit.xml}

chaos-real:
  extends: .chaos-real
  needs: [chaos-build]
  script:
    - ci/nightly run 1/1 suites/lost-replies.yaml suites/cidr-change.yaml --driver terraform
  artifacts:
    when: always
    paths: [reports/real]
    reports: {junit: reports/real/shard-1/junit.xml}

# Not an after_script, which is cut off after five minutes.
chaos-sweep:
  extends: .chaos-real
  needs: [chaos-build, chaos-real]
  script:
    - ci/nightly sweep 1/1

chaos-expired:
  extends: .chaos-real
  needs: [chaos-build, chaos-sweep]
  script:
    - ci/nightly expired
  artifacts:
    when: always
    paths: [reports/real/expired]
    reports: {junit: reports/real/expired/junit.xml}
