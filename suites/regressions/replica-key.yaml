version: 1
name: replica-key
description: >
  The retry of a ReplicateKey whose reply was lost conflicts with the replica that it made. That replica stays in the
  other region, and keeps its primary from ever being deleted.

program: {terraform: programs/replica-key}

scenarios:
  - name: the reply to ReplicateKey is lost
    steps:
      - do: create
        faults: [{call: ReplicateKey, inject: drop_reply}]
        expect: {error: AlreadyExistsException}
      - do: destroy
    expect:
      leaks: {kms_key: 1}
