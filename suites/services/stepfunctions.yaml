version: 1
name: stepfunctions
description: Every type of Step Functions is created, read back unchanged, updated and destroyed.

program: {terraform: programs/stepfunctions}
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
