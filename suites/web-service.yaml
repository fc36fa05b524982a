version: 1
name: web-service
description: >
  A web service as teams write it: a VPC in two zones, a balancer with a certificate and DNS, tasks on Fargate, and PostgreSQL.

program: {terraform: programs/web-service}

scenarios:
  - name: create, deploy and destroy
    steps:
      - do: create
        expect: {min_duration: 4m, max_duration: 20m}
      - do: mutate
        vars: {image_tag: 1.1.0}
      - do: check
      - do: destroy
        expect: {min_duration: 4m, max_duration: 30m}

  # The retry meets the name that the first call took. The database is in no state, and it blocks all that it stands in.
  - name: the database's reply is lost
    steps:
      - do: create
        faults: [{call: CreateDBInstance, inject: drop_reply}]
        expect: {error: DBInstanceAlreadyExists}
      - {do: wait, for: 10m}
    expect:
      leaks: {db_instance: 1, db_parameter_group: 1, db_subnet_group: 1, security_group: 1, subnet: 2, vpc: 1}
      findings: [stuck]

  - name: a throttled destroy leaves only the final snapshot
    steps:
      - do: create
        vars: {keep_final_snapshot: true}
      - do: destroy
        faults:
          - {call: "Delete*", inject: throttle, times: 10}
          - {call: DeleteDBInstance, inject: drop_reply}
    expect:
      leaks: {db_snapshot: 1}
