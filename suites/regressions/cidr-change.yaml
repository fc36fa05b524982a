version: 1
name: cidr-change-versions
description: >
  Is this upgrade safe? The change of ../cidr-change.yaml, on an old and a current provider. The old one
  updates the association in place, across two VPCs.

vars: {network: "10.0"}

x-first: &first {create_before_destroy: true}
resources:
  vpc: {<<: *first, type: vpc, cidr_block: "${var.network}.0.0/16"}
  gateway: {<<: *first, type: internet_gateway, vpc_id: "${vpc.id}"}
  subnet: {<<: *first, type: subnet, vpc_id: "${vpc.id}", cidr_block: "${var.network}.1.0/24"}
  table: {<<: *first, type: route_table, vpc_id: "${vpc.id}"}
  route: {<<: *first, type: route, route_table_id: "${table.id}", destination_cidr_block: 0.0.0.0/0, gateway_id: "${gateway.id}"}
  association: {<<: *first, type: route_table_association, subnet_id: "${subnet.id}", route_table_id: "${table.id}"}

scenarios:
  - name: create first, then destroy
    matrix:
      - provider: 2.30.0
        expect:
          findings: [{kind: expectation, step: 2, message: belong to different networks}]
      - provider: 6.46.0
    steps:
      - do: create
      - do: mutate
        vars: {network: "172.31"}
