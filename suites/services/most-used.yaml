version: 1
name: most-used
description: The most used types of IAM, S3, Logs, KMS and Lambda go through their life on the older providers too.

program: {terraform: ../programs/serverless}

scenarios:
  - name: life cycle
    matrix: [{provider: 4.67.0}, {provider: 5.87.0}]
    steps:
      - do: create
      - do: check
      - do: mutate
        vars: {revision: 2}
      - do: check
      - do: destroy
