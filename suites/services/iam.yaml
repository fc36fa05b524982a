version: 1
name: iam
description: Every type of IAM is created, read back unchanged, updated and destroyed.

program: {terraform: programs/iam}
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
