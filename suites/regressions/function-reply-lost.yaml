version: 1
name: function-reply-lost
description: >
  The reply to CreateFunction is lost, and the retry collides with the function that the first call made.
  https://github.com/hashicorp/terraform-provider-aws/issues/11708

program: {terraform: programs/logging-function}

scenarios:
  - name: the function is left behind
    steps:
      - do: create
        faults:
          - {call: CreateFunction, inject: drop_reply}
        expect: {outcome: failure, error: ResourceConflictException}
    expect:
      leaks: {lambda_function: 1}
