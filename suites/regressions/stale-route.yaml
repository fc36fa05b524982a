version: 1
name: stale-route
description: >
  The first read after CreateRoute does not show the route yet, and the apply fails.
  https://github.com/hashicorp/terraform-provider-aws/issues/13138

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  table: {type: route_table, vpc_id: "${vpc.id}"}
  route: {type: route, route_table_id: "${table.id}", destination_cidr_block: 0.0.0.0/0, gateway_id: "${gateway.id}"}

scenarios:
  - name: one stale read
    matrix:
      - provider: 2.62.0
        expect: {findings: [{kind: expectation, step: 1, message: route}]}
      - provider: 2.70.0
    steps:
      - do: create
        faults:
          - {call: DescribeRouteTables, after: CreateRoute, inject: stale}
