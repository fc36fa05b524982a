version: 1
name: late-create
description: >
  CreateVpc reaches the cloud only after its retry has. The state holds the retry's VPC, and the late one leaks, also
  when it lands after the tool has ended.

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}

scenarios:
  - name: it lands while the tool runs
    steps:
      - do: create
        faults: [{call: CreateVpc, inject: late, duration: 5s}]
      - do: destroy
    expect:
      leaks: {vpc: 1}

  - name: it lands an hour later
    steps:
      - do: create
        faults: [{call: CreateVpc, inject: late, duration: 1h}]
      - do: destroy
    expect:
      leaks: {vpc: 1}
