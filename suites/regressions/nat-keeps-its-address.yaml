version: 1
name: nat-keeps-its-address
description: >
  A NAT moves to another subnet and keeps its address. Pulumi makes the new one first, which fails. By design.
  https://github.com/pulumi/pulumi-aws/issues/1483

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  gateway: {type: internet_gateway, vpc_id: "${vpc.id}"}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}
  address: {type: eip, domain: vpc}
  nat: {type: nat_gateway, subnet_id: "${subnet.id}", allocation_id: "${address.id}", depends_on: [gateway]}
  other: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.2.0/24}

scenarios:
  - name: creating first fails
    drivers: [sdk, pulumi]
    steps:
      - do: create
        resources:
          nat: {create_before_destroy: true}
      - do: mutate
        resources:
          nat: {subnet_id: "${other.id}"}
        expect: {outcome: failure, error: Resource.AlreadyAssociated}

  - name: deleting first works
    drivers: [sdk, pulumi]
    steps:
      - do: create
      - do: mutate
        resources:
          nat: {subnet_id: "${other.id}"}
