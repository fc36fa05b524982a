version: 1
name: interrupted-subnet
description: >
  Ctrl-C comes before the reply to CreateSubnet, and the next apply meets its own subnet. Still open.
  https://github.com/hashicorp/terraform-provider-aws/issues/39741

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}

scenarios:
  - name: interrupt, then apply again
    matrix: [{provider: 5.87.0}, {provider: 6.46.0}]
    steps:
      - do: create
        interrupt: {call: CreateSubnet, signal: int, grace: 1m}
        retry: {attempts: 2}
        expect: {outcome: failure, error: InvalidSubnet.Conflict}
    expect:
      leaks: {subnet: 1, vpc: 1}
      findings: [stuck]
