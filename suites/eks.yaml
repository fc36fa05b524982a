version: 1
name: eks
description: A cluster with its network, roles, two node groups and six add-ons, in 50 resources.

program: {terraform: programs/eks}

scenarios:
  - name: create and destroy
    steps:
      - do: create
        expect: {min_duration: 11m}
      - do: check
        count: {eks_cluster: 1, eks_node_group: 2, eks_addon: 6}
      - do: destroy
        expect: {min_duration: 7m}

  - name: a token saves the cluster whose reply is lost
    steps:
      - do: create
        faults:
          - {call: "eks:CreateCluster", inject: drop_reply}
          - {call: CreateNodegroup, inject: reset}
      - do: check
        count: {eks_cluster: 1, eks_node_group: 2}

  - name: a kill loses a node group, which keeps the cluster alive
    steps:
      - do: create
        interrupt: {call: CreateNodegroup, when: after, signal: kill}
    expect:
      findings:
        - {kind: stuck, message: "eks_node_group platform/\\w+ holds eks_cluster"}
        - {kind: leak}
