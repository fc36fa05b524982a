version: 1
name: kms
description: Every type of KMS is created, read back unchanged, updated and destroyed.

program: {terraform: programs/kms}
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
