version: 1
name: application-services
description: Every type of WAF, Cognito, Firehose, Backup, SES and CodeBuild is created, read back unchanged, updated and destroyed.

program: {terraform: programs/application-services}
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
