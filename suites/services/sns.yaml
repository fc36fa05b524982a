version: 1
name: sns
description: Every type of SNS is created, read back unchanged, updated and destroyed.

program: {terraform: programs/sns}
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
