version: 1
name: containers
description: Every type of ECS, EKS and both Auto Scaling services is created, read back unchanged, updated and destroyed.

program: {terraform: programs/containers}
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
