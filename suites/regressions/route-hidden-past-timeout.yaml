version: 1
name: route-hidden-past-timeout
description: >
  A new route stays out of sight for longer than its create timeout, and the next apply collides with it.
  https://github.com/hashicorp/terraform-provider-aws/issues/23827

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  table: {type: route_table, vpc_id: "${vpc.id}"}
  route: {type: route, route_table_id: "${table.id}", destination_cidr_block: 0.0.0.0/0, gateway_id: "${gateway.id}"}

scenarios:
  - name: hidden for six minutes
    needs: [tool_clock]
    matrix:
      - provider: 4.6.0
        expect: {findings: [{kind: expectation, step: 1, message: RouteAlreadyExists}]}
      - provider: 4.9.0
    steps:
      - do: create
        faults:
          - {call: DescribeRouteTables, after: CreateRoute, inject: hide, for: 6m}
        retry: {attempts: 2, delay: 5m}
