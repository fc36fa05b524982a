version: 1
name: lambda
description: Every type of Lambda is created, read back unchanged, updated and destroyed.

program: {terraform: programs/lambda}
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
