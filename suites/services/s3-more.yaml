version: 1
name: s3-more
description: The other types of S3 are created, read back unchanged, updated and destroyed.

program: {terraform: programs/s3-more}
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
