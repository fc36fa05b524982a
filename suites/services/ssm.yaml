version: 1
name: ssm
description: Every type of Systems Manager is created, read back unchanged, updated and destroyed.

program: {terraform: programs/ssm}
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
