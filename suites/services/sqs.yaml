version: 1
name: sqs
description: Every type of SQS is created, read back unchanged, updated and destroyed.

program: {terraform: programs/sqs}
vars: {revision: 1}

scenarios:
  - name: life cycle
    matrix: [{provider: 4.67.0}, {provider: 5.87.0}, {provider: 6.46.0}]
    steps:
      - do: create
      - do: check
      - do: mutate
        vars: {revision: 2}
      - do: check
      - do: destroy
