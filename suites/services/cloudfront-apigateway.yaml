version: 1
name: cloudfront-apigateway
description: Every type of CloudFront and of both versions of API Gateway is created, read back unchanged, updated and destroyed.

program: {terraform: programs/cloudfront-apigateway}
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
