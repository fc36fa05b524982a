version: 1
name: held-interfaces
description: >
  Something that the state never heard of holds interfaces in a subnet, so the destroy hangs. The finding names it.

program: {terraform: programs/fargate-service}

scenarios:
  - name: a service that a kill lost
    steps:
      - do: create
        interrupt: {call: CreateService, when: after, signal: kill}
    expect:
      findings: [{kind: stuck, message: "ecs_service main/web holds subnet"}]
      leaks: {ecs_service: 1, ecs_cluster: 1, subnet: 1, vpc: 1}

  - name: a balancer that a controller made
    steps:
      - do: create
      - do: call
        action: elbv2:CreateLoadBalancer
        params: {Name: k8s-ingress, Type: network, Scheme: internal, Subnets: ["${aws_subnet.tasks.id}"]}
    expect:
      findings: [{kind: stuck, message: "lb k8s-ingress holds subnet"}]
      leaks: {subnet: 1, vpc: 1}
