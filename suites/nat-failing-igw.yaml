version: 1
name: nat-failing-igw
description: >
  A NAT gateway in a VPC with no internet gateway is accepted, and fails a couple of minutes later. Early
  versions of Terraform kept such gateways in state as if they worked.

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}
  address_a: {type: eip, domain: vpc}
  address_b: {type: eip, domain: vpc}
  # As in the report, nothing makes these wait for the internet gateway.
  nat_a: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address_a.id}"}
  nat_b: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address_b.id}"}
  table: {type: route_table, vpc_id: "${vpc.id}"}
  route: {type: route, route_table_id: "${table.id}", destination_cidr_block: 0.0.0.0/0, nat_gateway_id: "${nat_a.id}"}

x-in-order: &in-order
  do: create
  resources:
    nat_a: {depends_on: [gateway]}
    nat_b: {depends_on: [gateway]}

scenarios:
  - name: the attach fails, the NATs fail, and the next run replaces them
    steps:
      - do: create
        faults:
          - {call: AttachInternetGateway, inject: error, code: InvalidInternetGatewayID.NotFound, for: 4m}
        expect: {outcome: failure, error: Gateway.NotAttached, calls: {CreateNatGateway: 2, CreateRoute: 0}}
      - <<: *in-order
        expect: {calls: {CreateNatGateway: 2}}
      - do: check
        count: {nat_gateway: 2, route: 1}

  - name: a tainted NAT is replaced
    steps:
      - *in-order
      - do: taint
        resource: nat_a
      - do: create
        expect: {calls: {DeleteNatGateway: 1, CreateNatGateway: 1}}
      - do: check
        count: {nat_gateway: 2}

  - name: a NAT is deleted behind the tool's back
    steps:
      - *in-order
      - do: call
        action: DeleteNatGateway
        params: {NatGatewayId: "${nat_b.id}"}
      - do: wait
        for: 2m
      - do: check
        changes: {create: 1, delete: 0}
      - do: refresh
      - do: create
        expect: {calls: {CreateNatGateway: 1}}

  - name: the quota leaves room for one NAT, and the error says so
    sim: {quotas: {nat_gateway: 1}}
    steps:
      - <<: *in-order
        expect: {outcome: failure, error: NatGatewayLimitExceeded}
