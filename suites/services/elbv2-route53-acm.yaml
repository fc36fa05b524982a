version: 1
name: elbv2-route53-acm
description: Every type of ELBv2, Route 53 and ACM is created, read back unchanged, updated and destroyed.

program: {terraform: programs/elbv2-route53-acm}
vars: {revision: 1}

scenarios:
  - name: life cycle
    steps:
      - do: create
      - do: check
      - do: mutate
        vars: {revision: 2}
      - do: check
      - do: destroy
