version: 1
name: ipam-allocation-read-back
description: >
  The first read after AllocateIpamPoolCidr lacks the allocation, which ends up tainted.
  https://github.com/hashicorp/terraform-provider-aws/issues/28913

given:
  ipam: {type: vpc_ipam}
  pool: {type: vpc_ipam_pool, address_family: ipv4, ipam_scope_id: "${ipam.private_default_scope_id}", locale: "${run.region}"}
  range: {type: vpc_ipam_pool_cidr, ipam_pool_id: "${pool.id}", cidr: 172.20.0.0/16}
vars: {pool: "${pool.id}"}
program: {terraform: programs/ipam-allocation}

scenarios:
  - name: the first read misses it
    matrix:
      - provider: 4.50.0
        expect: {findings: [{kind: expectation, step: 1}]}
      - provider: 4.52.0
    steps:
      - do: create
        faults:
          - {call: GetIpamPoolAllocations, after: AllocateIpamPoolCidr, inject: hide}
