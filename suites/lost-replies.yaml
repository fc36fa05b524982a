version: 1
name: lost-replies
description: >
  The cloud does the work, and the tool never hears of it. Whether that leaks depends on the call: with a
  client token the retry is harmless, and without one it makes a twin or collides with the first result.

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}

# Each scenario adds to the VPC just what it needs. Keys that start with x- are a place for anchors.
x-parts:
  subnet: &subnet {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}
  gateway: &gateway {type: internet_gateway, vpc_id: "${vpc.id}"}
  address: &address {type: eip, domain: vpc}

scenarios:
  - name: the reply to CreateVpc is lost
    description: The tool retries, succeeds, and has an empty plan. The first VPC is in no state.
    steps:
      - do: create
        faults:
          - {call: CreateVpc, inject: drop_reply}
        expect: {calls: {CreateVpc: 2}}
      - do: check
        count: {vpc: 2}
    expect:
      leaks: {vpc: 1} # A known bug, pinned: the scenario fails when it stops happening.

  - name: the replies for a gateway and an address are lost
    steps:
      - do: create
        resources: {gateway: *gateway, address: *address}
        faults:
          - {call: CreateInternetGateway, inject: drop_reply}
          - {call: AllocateAddress, inject: drop_reply}
    expect:
      leaks: {internet_gateway: 1, eip: 1}

  - name: a client token makes a lost reply harmless
    steps:
      - do: create
        resources:
          subnet: *subnet
          gateway: *gateway
          address: *address
          nat: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address.id}", depends_on: [gateway]}
          table: {type: route_table, vpc_id: "${vpc.id}"}
          acl: {type: network_acl, vpc_id: "${vpc.id}"}
        faults:
          - {call: CreateNatGateway, inject: drop_reply}
          - {call: CreateRouteTable, inject: drop_reply}
          - {call: CreateNetworkAcl, inject: drop_reply}
        expect: {calls: {CreateNatGateway: 2}}

  - name: the replies for a subnet and a group are lost
    description: Each retry collides with its own first result. So does the next run, and the orphans block the destroy.
    steps:
      - do: create
        resources:
          subnet: *subnet
          group: {type: security_group, vpc_id: "${vpc.id}", name: web}
        faults:
          - {call: CreateSubnet, inject: drop_reply}
          - {call: CreateSecurityGroup, inject: drop_reply}
        retry: {attempts: 2}
        expect: {outcome: failure, attempts: 2, error: InvalidSubnet.Conflict}
    expect:
      leaks: {subnet: 1, security_group: 1, vpc: 1}
      findings: [stuck]

  - name: the job is killed at CreateVpc and run again
    steps:
      - do: create
        interrupt: {call: CreateVpc, signal: kill}
        retry: {attempts: 2}
        expect: {attempts: 2}
    expect:
      leaks: {vpc: 1}

  - name: one Ctrl-C cancels the call in flight
    drivers: [sdk, terraform]
    steps:
      - do: create
        interrupt: {call: CreateVpc, signal: int, grace: 1m}
    expect:
      leaks: {vpc: 1}

  - name: one Ctrl-C waits for the call in flight
    drivers: [pulumi]
    steps:
      - do: create
        interrupt: {call: CreateVpc, signal: int}

  - name: one Ctrl-C after the id is known leaks nothing
    steps:
      - do: create
        interrupt: {call: DescribeVpcs, after: CreateVpc, signal: int}
