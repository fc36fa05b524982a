version: 1
name: ecr
description: Every type of ECR is created, read back unchanged, updated and destroyed.

program: {terraform: programs/ecr}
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
