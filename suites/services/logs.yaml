version: 1
name: logs
description: Every type of CloudWatch Logs is created, read back unchanged, updated and destroyed.

program: {terraform: programs/logs}
vars: {revision: 1}

scenarios:
  - name: life cycle
    steps:
      - do: create
      - do: check
      - do: mutate
        vars: {revision: 2}
      - do: check
      - do: destroy
