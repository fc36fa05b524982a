version: 1
name: scheduler
description: Every type of EventBridge Scheduler is created, read back unchanged, updated and destroyed.

program: {terraform: programs/scheduler}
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
