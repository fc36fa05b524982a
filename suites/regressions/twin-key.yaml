version: 1
name: twin-key
description: >
  CreateKey has neither a name nor a token, so the retry after a lost reply makes a second key. The apply succeeds,
  and nothing mentions the first.

program: {terraform: programs/tagged-key}

scenarios:
  - name: the reply to CreateKey is lost
    steps:
      - do: create
        faults: [{call: CreateKey, inject: drop_reply}]
        expect: {calls: {CreateKey: 2}}
      - do: destroy
    expect:
      leaks: {kms_key: 1}
