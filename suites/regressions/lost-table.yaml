version: 1
name: lost-table
description: >
  CreateTable has no client token, so the retry after a lost reply collides with its own table, which is then in no
  state. The table is protected against deletion, and the sweep must lift that.

program: {terraform: programs/lost-table}

scenarios:
  - name: the reply to CreateTable is lost
    steps:
      - do: create
        faults:
          - {call: "dynamodb:CreateTable", inject: drop_reply}
        expect: {outcome: failure}
    expect:
      leaks: {dynamodb_table: 1}

  - name: the lost table has replicas
    description: It cannot be deleted until they are gone, one after the other.
    steps:
      - do: create
        faults:
          - {call: "dynamodb:CreateTable", inject: drop_reply}
        expect: {outcome: failure}
      - {do: wait, for: 1m}
      - do: call
        action: dynamodb:UpdateTable
        params: {TableName: orders, ReplicaUpdates: [{Create: {RegionName: eu-west-1}}]}
      - {do: wait, for: 2m}
      - do: call
        action: dynamodb:UpdateTable
        params: {TableName: orders, ReplicaUpdates: [{Create: {RegionName: eu-north-1}}]}
    expect:
      leaks: {dynamodb_table: 1}
