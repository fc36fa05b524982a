version: 1
name: cloudwatch
description: Every type of CloudWatch is created, read back unchanged, updated and destroyed.

program: {terraform: programs/cloudwatch}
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
