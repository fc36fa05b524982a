version: 1
name: topic-archive
description: >
  SNS does not delete a topic that archives its messages, and the provider does not end the archiving first.
  https://github.com/hashicorp/terraform-provider-aws/issues/38885

program: {terraform: programs/topic-archive}

scenarios:
  - name: the destroy leaves the topic
    steps:
      - do: create
      - do: destroy
        expect: {error: Cannot delete a topic with an ArchivePolicy}
    expect:
      leaks: {sns_topic: 1}
