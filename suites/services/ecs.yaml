version: 1
name: ecs
description: Every type of ECS and Application Auto Scaling is created, read back unchanged, updated and destroyed.

program: {terraform: programs/ecs}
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
