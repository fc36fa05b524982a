version: 1
name: queue-policy-version
description: >
  SQS adds a version to a policy that has none, so the provider never reads back what it wrote.
  https://github.com/hashicorp/terraform-provider-aws/issues/29497

program: {terraform: programs/queue-policy-version}

scenarios:
  - name: the apply times out until the policy has a version
    steps:
      - do: create
        expect: {error: "timeout while waiting for state to become 'equal'"}
      - do: mutate
        vars: {versioned: true}
      - do: destroy
