version: 1
name: log-group-comes-back
description: >
  A function's last lines arrive after its log group is deleted, and make it again.
  https://github.com/hashicorp/terraform/issues/14750

program: {terraform: programs/logging-function}
sim:
  timings: {lambda_log_delivery: 1h} # Longer than the destroy, however slow the machine.

scenarios:
  - name: the next create collides with the group
    steps:
      - do: create
      - do: destroy
      - {do: wait, for: 1h}
      - do: create
        expect: {outcome: failure, error: ResourceAlreadyExistsException}
    expect:
      leaks: {cloudwatch_log_group: 1}

  - name: a role that may not make groups leaves nothing
    steps:
      - do: create
        vars: {log_actions: "logs:CreateLogStream logs:PutLogEvents"}
      - do: destroy
      - {do: wait, for: 1h}
