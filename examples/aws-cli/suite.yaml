name: aws-cli
description: A shell script on the AWS CLI, which keeps its state in a file.

vars: {cidr: 10.0.0.0/16}
program:
  exec:
    create: aws ec2 create-vpc --cidr-block "${var.cidr}" --query Vpc.VpcId --output text >> vpcs
    destroy: for id in $(cat vpcs); do aws ec2 delete-vpc --vpc-id "$id" || exit; done; true > vpcs
    state: cat vpcs

scenarios:
  - name: the CLI retries a lost reply by itself
    steps:
      - do: create
        faults: [{call: CreateVpc, inject: drop_reply}]
    expect:
      leaks: {vpc: 1}
