version: 1
name: composite-alarm
description: >
  Terraform deletes an alarm before it takes it out of the composite alarm's rule, so the change fails. No fault is needed.
  https://github.com/hashicorp/terraform-provider-aws/issues/34807

program: {terraform: programs/composite-alarm}
vars: {queues: 2}

scenarios:
  - name: drop one alarm
    matrix: [{provider: 4.67.0}, {provider: 5.87.0}, {provider: 6.46.0}]
    expect:
      findings: [{kind: expectation, step: 2, message: Cannot delete backlog-1 as there are composite}]
    steps:
      - do: create
      - do: mutate
        vars: {queues: 1}
