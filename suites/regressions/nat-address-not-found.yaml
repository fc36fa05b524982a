version: 1
name: nat-address-not-found
description: >
  CreateNatGateway does not see a new address yet, and is not retried. Still open.
  https://github.com/hashicorp/terraform-provider-aws/issues/27087

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}
  address: {type: eip, domain: vpc}
  nat: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address.id}", depends_on: [gateway]}

scenarios:
  - name: the first try is too early
    matrix:
      - provider: 6.46.0
        expect: {findings: [{kind: expectation, step: 1, message: InvalidElasticIpID.NotFound}]}
    steps:
      - do: create
        faults:
          - {call: CreateNatGateway, inject: error, code: InvalidElasticIpID.NotFound}
