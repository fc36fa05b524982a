version: 1
name: repository-with-image
description: Once something has been pushed to a repository, a destroy fails unless it has force_delete. No fault is needed.

program: {terraform: programs/repository-with-image}
vars: {force_delete: false, is_pushed: false}

x-push: &push
  do: call
  action: ecr:PutImage
  params:
    repositoryName: app
    imageTag: v1
    imageManifest: '{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","manifests":[]}'

scenarios:
  - name: without force_delete
    steps:
      - do: create
      - *push
      - do: destroy
        expect: {outcome: failure}
    expect:
      leaks: {ecr_repository: 1}

  - name: with force_delete
    steps:
      - do: create
      - *push
      - do: mutate
        vars: {force_delete: true, is_pushed: true}
      - do: destroy
