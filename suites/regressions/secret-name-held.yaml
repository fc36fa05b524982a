version: 1
name: secret-name-held
description: >
  A destroyed secret keeps its name for the recovery window, so the same program cannot be applied again.
  https://github.com/hashicorp/terraform-provider-aws/issues/4467

program: {terraform: programs/named-secret}
vars: {window: 30}

scenarios:
  - name: with a recovery window
    needs: [tool_clock]
    steps:
      - do: create
      - do: destroy
      - do: create
        expect: {error: already scheduled for deletion}
    expect:
      findings: [{kind: held}]

  - name: without one
    steps:
      - do: create
        vars: {window: 0}
      - do: destroy
      - do: create
    expect:
      forbid: [held]
