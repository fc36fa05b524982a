version: 1
name: guardduty-endpoint
description: >
  GuardDuty puts an endpoint and a group into the VPC, which block its delete unless the provider clears them.
  https://github.com/hashicorp/terraform-provider-aws/issues/46747

resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16, enable_dns_hostnames: true}
  subnet: {type: subnet, vpc_id: "${vpc.id}", cidr_block: 10.0.1.0/24}

scenarios:
  - name: destroy
    sim: {}
    matrix:
      - provider: 5.87.0
        expect:
          findings: [{kind: expectation, step: 5}]
          leaks: {subnet: 1, vpc: 1}
      - provider: 6.46.0
    steps:
      - do: create
      - do: call
        action: CreateSecurityGroup
        save: group
        params:
          VpcId: ${vpc.id}
          GroupName: GuardDutyManagedSecurityGroup-${vpc.id}
          GroupDescription: Managed by GuardDuty
          TagSpecification: [{ResourceType: security-group, Tag: &managed [{Key: GuardDutyManaged, Value: true}]}]
      - do: call
        action: CreateVpcEndpoint
        params:
          VpcId: ${vpc.id}
          VpcEndpointType: Interface
          ServiceName: com.amazonaws.${run.region}.guardduty-data
          SubnetId: ["${subnet.id}"]
          SecurityGroupId: ["${group.id}"]
          TagSpecification: [{ResourceType: vpc-endpoint, Tag: *managed}]
      - do: wait
        for: 2m
      - do: destroy
        timeout: 10m
