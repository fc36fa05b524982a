version: 1
name: static-site
description: >
  A site in a private bucket behind CloudFront, with certificates, DNS, and an HTTP API that calls a function.
  On a real account, the zone must be delegated before its certificates are issued.

region: eu-west-1
program: {terraform: programs/static-site}

scenarios:
  - name: create and destroy
    steps:
      - do: create
        expect: {min_duration: 5m, max_duration: 15m}
      - do: check
      - do: destroy
        expect: {min_duration: 4m, max_duration: 15m}

  - name: the reply to CreateApi is lost
    description: An API's name need not be free, so the retry makes a twin. The apply succeeds, and nothing mentions the first.
    steps:
      - do: create
        faults: [{call: CreateApi, inject: drop_reply}]
        expect: {calls: {CreateApi: 2}}
      - do: check
    expect:
      leaks: {apigatewayv2_api: 1}

  - name: the reply to CreateDistribution is lost
    description: >
      The retry collides with its own first result. That distribution is in no state, and keeps the destroy from
      deleting its certificate, its function and its origin access control. The sweep disables it, waits, and deletes them all.
    steps:
      - do: create
        faults: [{call: CreateDistributionWithTags, inject: drop_reply}]
        expect: {error: DistributionAlreadyExists}
    expect:
      leaks: {cloudfront_distribution: 1, cloudfront_function: 1, cloudfront_origin_access_control: 1, acm_certificate: 1}
      findings: [stuck]
