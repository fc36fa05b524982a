version: 1
name: databases
description: Every type of RDS, ElastiCache and EFS is created, read back unchanged, updated and destroyed.

program: {terraform: programs/databases}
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
