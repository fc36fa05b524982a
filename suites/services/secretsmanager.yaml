version: 1
name: secretsmanager
description: Every type of Secrets Manager is created, read back unchanged, updated and destroyed.

program: {terraform: programs/secretsmanager}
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
