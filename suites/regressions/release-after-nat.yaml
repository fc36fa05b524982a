version: 1
name: release-after-nat
description: >
  Just after its NAT is gone an address still names the NAT's interface, and the release is not retried. Still open.
  https://github.com/hashicorp/terraform-provider-aws/issues/49299

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}
  address: {type: eip, domain: vpc}
  nat: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address.id}", depends_on: [gateway]}

scenarios:
  - name: the address lags behind its NAT
    sim: {timings: {nat_address_release: 30s}}
    needs: [tool_clock]
    matrix:
      - provider: 6.46.0
        expect:
          findings: [{kind: expectation, step: 2, message: InvalidNetworkInterfaceID.NotFound}]
          leaks: {eip: 1}
    steps:
      - do: create
      - do: destroy
