version: 1
name: azure-nat-public-ip
description: >
  One apply takes a public IP off a NAT gateway and deletes it. If the delete comes first, Azure refuses it.
  https://github.com/hashicorp/terraform-provider-azurerm/issues/6052
cloud: azure

program: {terraform: programs/azure-association}
vars:
  name: chaos-${scenario.id}

scenarios:
  - name: with the inline list the delete comes first
    matrix: [{provider: 2.1.0}]
    # This version logs in through Azure AD Graph, which is retired. `sim` keeps it to the embedded cloud.
    sim: {timings: {public_ip_detach: 0s}}
    steps:
      - do: create
        program: {terraform: programs/azure-inline}
        vars: {addresses: 2}
      - do: mutate
        vars: {addresses: 1}
        retry: {attempts: 2}
        expect: {outcome: failure, attempts: 2, error: PublicIPAddressCannotBeDeleted}
      # Back as it was, so that the destroy is in order.
      - do: destroy
        vars: {addresses: 2}

  - name: the association resource detaches first
    matrix: [{provider: 4.74.0}]
    steps:
      - do: create
      - do: mutate
        vars: {addresses: 0}
      - do: check
        count: {public_ip: 0, nat_gateway: 1, subnet: 1}

  - name: a detach that is slow to settle needs a second apply
    matrix: [{provider: 4.74.0}]
    sim: {timings: {public_ip_detach: 2m}}
    steps:
      - do: create
      - do: mutate
        vars: {addresses: 0}
        retry: {attempts: 2, delay: 2m, on_error: PublicIPAddressCannotBeDeleted}
        expect: {attempts: 2}

  - name: the reply to the public IP's PUT is lost
    description: The provider does not retry. The address is in no state, and keeps its group from being deleted.
    matrix: [{provider: 4.74.0}]
    steps:
      - do: create
        faults:
          - {call: publicIPAddresses.put, inject: drop_reply}
        expect: {outcome: failure}
    expect:
      leaks: {public_ip: 1, resource_group: 1}
      findings: [stuck]
