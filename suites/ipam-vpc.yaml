version: 1
name: ipam-vpc
description: >
  IPAM keeps a deleted VPC's range for some 25 minutes, and the provider's delete waits for it.
  To use a pool that exists, pass --var pool=ipam-pool-…, and nothing under `given` is made.

vars:
  pool: ${pool.id}
  size: 24

given:
  ipam:
    type: vpc_ipam
    operating_regions: [{region_name: "${run.region}"}]
  pool:
    type: vpc_ipam_pool
    address_family: ipv4
    ipam_scope_id: ${ipam.private_default_scope_id}
    locale: ${run.region}
  range:
    type: vpc_ipam_pool_cidr
    ipam_pool_id: ${pool.id}
    cidr: 172.20.0.0/16

resources:
  vpc:
    type: vpc
    ipv4_ipam_pool_id: ${var.pool}
    ipv4_netmask_length: ${var.size}

x-kill-and-retry: &kill-and-retry
  do: destroy
  interrupt: {call: GetIpamPoolAllocations, after: DeleteVpc, signal: kill}
  retry: {attempts: 2}
  expect: {attempts: 2, max_duration: 2m}

scenarios:
  - name: the destroy waits for the range
    steps:
      - do: create
      - do: destroy
        expect: {min_duration: 10m, max_duration: 35m}

  - name: a one-minute delete timeout is ignored
    description: Pulumi's engine leaves timeouts to the plugin, whose wait takes no notice. Terraform cannot even ask for one.
    drivers: [terraform, pulumi]
    steps:
      - do: create
        resources:
          vpc: {timeouts: {delete: 1m}}
      - do: destroy
        expect: {min_duration: 10m}

  - name: a one-minute delete timeout is honoured
    drivers: [sdk]
    steps:
      - do: create
        resources:
          vpc: {timeouts: {delete: 1m}}
      - do: destroy
        expect: {outcome: failure, error: timeout, max_duration: 2m}
    expect:
      findings: [held]

  - name: killing the wait and running again finishes at once
    steps:
      - do: create
      - *kill-and-retry
    expect:
      findings: [held]

  - name: a dead VPC exhausts the pool
    sim: {timings: {ipam_release: 25m}}
    steps:
      - do: create
        vars: {size: 16}
      - *kill-and-retry
      - do: create
        expect: {outcome: failure, error: too big for the pool}
      - do: wait
        for: 25m
      - do: create
    expect:
      findings: [held]

  - name: the range is never released
    description: The wait has a limit of its own, 35 minutes.
    drivers: [sdk, terraform]
    needs: [tool_clock]
    sim: {timings: {ipam_release: never}}
    steps:
      - do: create
      - do: destroy
        expect: {outcome: failure, error: "timeout|Allocation delete", min_duration: 35m, max_duration: 40m}
    expect:
      findings: [held]
