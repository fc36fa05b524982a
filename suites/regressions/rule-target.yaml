version: 1
name: rule-target
description: >
  A target that the state never heard of keeps its rule from being deleted.

program: {terraform: programs/rule-target}

scenarios:
  - name: killed after the target is put
    steps:
      - do: create
        interrupt: {call: PutTargets, when: after, signal: kill}
        retry: {attempts: 2}
      - do: destroy
        expect: {error: Rule can't be deleted since it has targets}
    expect:
      leaks: {cloudwatch_event_rule: 1}
