version: 1
name: function-log-group
description: A function that runs makes its own log group, which no destroy removes.

program: {terraform: programs/logging-function}
vars: {declares_group: false}

scenarios:
  - name: the group is left behind
    steps:
      - do: create
      - {do: wait, for: 1m}
    expect:
      leaks: {cloudwatch_log_group: 1}

  - name: a role that may not make groups leaves nothing
    steps:
      - do: create
        vars: {log_actions: "logs:CreateLogStream logs:PutLogEvents"}
      - {do: wait, for: 1m}
