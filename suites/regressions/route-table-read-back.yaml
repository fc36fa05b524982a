version: 1
name: route-table-read-back
description: >
  Two reads see a new route table, the third does not, and the apply fails.
  https://github.com/hashicorp/terraform-provider-aws/issues/31895

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  table: {type: route_table, vpc_id: "${vpc.id}"}

scenarios:
  - name: the third read misses it
    matrix:
      - provider: 4.67.0
        expect: {findings: [{kind: expectation, step: 1, message: "couldn't find resource"}]}
      - provider: 5.16.0
    steps:
      - do: create
        faults:
          - {call: DescribeRouteTables, after: CreateRouteTable, skip: 2, inject: hide}
