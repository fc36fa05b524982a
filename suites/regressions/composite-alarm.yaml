version: 1
name: composite-alarm
description: >
  Terraform deletes an alarm before it takes it out of the composite alarm's rule, so the change fails. No fault is needed.
  https://github.com/hashicorp/terraform-provider-aws/issues/34807

program: {terraform: programs/composite-alarm}
vars: {queues: 2}

scenarios:
  - name: drop one alarm
    expect:
      findings: [{kind: expectation, step: 2, message: composite alarm(s) depending on it}]
    steps:
      - do: create
      - do: mutate
        vars: {queues: 1}
