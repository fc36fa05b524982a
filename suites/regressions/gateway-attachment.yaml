version: 1
name: gateway-attachment
description: >
  With a separate attachment resource, the destroy succeeds and the gateway remains. No fault is needed.
  https://github.com/hashicorp/terraform-provider-aws/issues/41327

program: {terraform: programs/gateway-attachment}

scenarios:
  - name: destroy
    matrix:
      - {provider: 5.86.1, expect: {leaks: {internet_gateway: 1}}}
      - {provider: 5.87.0}
    steps:
      - do: create
      - do: destroy
