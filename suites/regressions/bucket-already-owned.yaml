version: 1
name: bucket-already-owned
description: >
  CreateBucket takes effect and answers with an error. The retry is told that the bucket exists, and it leaks.
  https://github.com/hashicorp/terraform-provider-aws/issues/29028

region: eu-west-1
program: {terraform: programs/bucket}

scenarios:
  - name: the create's answer is an error
    steps:
      - do: create
        faults:
          - {call: "s3:CreateBucket", inject: error_after}
        expect: {outcome: failure, error: BucketAlreadyOwnedByYou}
      - do: destroy
    expect:
      leaks: {s3_bucket: 1}
