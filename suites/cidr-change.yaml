version: 1
name: cidr-change
description: >
  Changing a VPC's range replaces everything inside it, and whether that works depends on the order.
  regressions/cidr-change.yaml asks the same of several provider versions.

vars:
  network: "10.0"
  create_first: false

resources:
  vpc:
    type: vpc
    cidr_block: ${var.network}.0.0/16
    create_before_destroy: ${var.create_first}
  gateway:
    type: internet_gateway
    vpc_id: ${vpc.id}
  subnet:
    type: subnet
    vpc_id: ${vpc.id}
    cidr_block: ${var.network}.1.0/24
    create_before_destroy: ${var.create_first}
  table:
    type: route_table
    vpc_id: ${vpc.id}
    create_before_destroy: ${var.create_first}
  route:
    type: route
    route_table_id: ${table.id}
    destination_cidr_block: 0.0.0.0/0
    gateway_id: ${gateway.id}
    create_before_destroy: ${var.create_first}
  association:
    type: route_table_association
    subnet_id: ${subnet.id}
    route_table_id: ${table.id}
    create_before_destroy: ${var.create_first}

scenarios:
  - name: create first, then destroy
    steps:
      - do: create
        vars: {create_first: true}
      - do: mutate
        vars: {network: "172.31"}
      - do: check
        count: {vpc: 1, subnet: 1, route: 1}
      - do: destroy
        expect: {max_duration: 2m}

  - name: destroy first works when the gateway goes too
    drivers: [sdk]
    steps:
      - do: create
      - do: mutate
        vars: {network: "172.31"}
      - do: check

  - name: destroy first stalls on the attached gateway
    description: >
      The provider means to move the gateway in place, so it is still attached when the old VPC is to go.
      DeleteVpc is refused and retried for twenty minutes.
    drivers: [terraform, pulumi]
    steps:
      - do: create
      - do: mutate
        vars: {network: "172.31"}
        timeout: 5m
        expect: {outcome: timeout, calls: {DeleteVpc: "2..", CreateVpc: 0}}

  - name: destroy after a change that failed half-way
    steps:
      - do: create
        vars: {create_first: true}
      - do: mutate
        vars: {network: "172.31"}
        faults:
          - call: AssociateRouteTable
            inject: error
            code: InvalidParameterValue
            message: route table association and route table belong to different networks
        expect: {outcome: failure, error: belong to different networks}
      - do: destroy

  - name: a route that is already gone
    steps:
      - do: create
      - do: call
        action: DeleteRoute
        params: {RouteTableId: "${table.id}", DestinationCidrBlock: 0.0.0.0/0}
      - do: destroy
        refresh: false

  - name: retries do not help and forgetting the route does
    faults:
      - {call: DeleteRoute, inject: error, code: InvalidParameterValue, times: always}
    steps:
      - do: create
      - do: destroy
        retry: {attempts: 3, delay: 1s}
        expect: {outcome: failure, attempts: 3}
      - do: forget
        resource: route
      - do: destroy
