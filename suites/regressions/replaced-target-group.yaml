version: 1
name: replaced-target-group
description: >
  A new port replaces a target group, and Terraform deletes the old one while its listener still forwards to it. No fault is needed.
  https://github.com/hashicorp/terraform-provider-aws/issues/13294

program: {terraform: programs/replaced-target-group}
vars: {port: 8080}

scenarios:
  - name: change the port
    expect:
      findings: [{kind: expectation, step: 2, message: ResourceInUse}]
    steps:
      - do: create
      - do: mutate
        vars: {port: 8081}
