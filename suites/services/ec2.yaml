version: 1
name: ec2
description: Instances, launch templates, volumes, flow logs, and transit and VPN gateways are created, read back unchanged, updated and destroyed.

program: {terraform: programs/ec2}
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
