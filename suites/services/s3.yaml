version: 1
name: s3
description: The most used types of S3 are created, read back unchanged, updated and destroyed.

program: {terraform: programs/s3}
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
