# Include from .gitlab-ci.yml, add a pipeline schedule, and see docs/ci.md.
stages: [build, run, report]

.nightly:
  image: rust:1.95
  variables: {CHAOS: bin/chaos}
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  before_script:
    - export PATH="$PWD/bin:$PATH"

# Only from a schedule on a protected branch: a suite is code, and these jobs hold a role in your account.
.real:
  extends: .nightly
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

build:
  extends: .nightly
  stage: build
  script:
    # In a repository of your own, use `cargo install --locked --root . --git <the URL of chaos>`.
    - cargo install --locked --root . --path .
    - curl -fsSLo terraform.zip https://releases.hashicorp.com/terraform/1.15.5/terraform_1.15.5_linux_amd64.zip
    - unzip terraform.zip terraform -d bin
  cache: {key: chaos, paths: [target]}
  artifacts: {paths: [bin]}

embedded:
  extends: .nightly
  stage: run
  parallel: 3
  timeout: 4h
  script:
    - ci/nightly run "$CI_NODE_INDEX/$CI_NODE_TOTAL" suites suites/regressions --driver sdk,terraform
  artifacts: {when: always, paths: [reports/nightly]}

embedded-report:
  extends: .nightly
  stage: report
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - ci/nightly merge
  artifacts:
    when: always
    paths: [reports/nightly/merged]
    reports: {junit: reports/nightly/merged/junit.xml}

real:
  extends: .real
  stage: run
  # The deadline of 3h, and 45m for teardown.
  timeout: 4h
  script:
    - ci/nightly run 1/1 suites/lost-replies.yaml suites/cidr-change.yaml --driver terraform
  artifacts:
    when: always
    paths: [reports/real]
    reports: {junit: reports/real/shard-1/junit.xml}

# Not an after_script, which is cut off after five minutes.
sweep:
  extends: .real
  stage: report
  script:
    - ci/nightly sweep 1/1

expired:
  extends: .real
  stage: report
  script:
    - ci/nightly expired
  artifacts:
    when: always
    paths: [reports/real/expired]
    reports: {junit: reports/real/expired/junit.xml}
