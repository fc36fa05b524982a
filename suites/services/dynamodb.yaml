version: 1
name: dynamodb
description: Every type of DynamoDB is created, read back unchanged, updated and destroyed.

program: {terraform: programs/dynamodb}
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
