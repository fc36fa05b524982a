version: 1
name: key-tagged-by-another
description: >
  The provider waits for a new key's tags to equal its own. If something else tags the key first, they never do, and
  the apply fails after ten minutes. Reports of that wait timing out:
  https://github.com/hashicorp/terraform-provider-aws/issues/34538
  https://github.com/hashicorp/terraform-provider-aws/issues/43671

program: {terraform: programs/tagged-key}

scenarios:
  - name: a tag is added just after CreateKey
    needs: [tool_clock]
    steps:
      - do: create
        faults:
          - call: CreateKey
            inject: meanwhile
            action: kms:TagResource
            params: {KeyId: "${made.id}", Tags: [{TagKey: Owner, TagValue: platform}]}
        expect: {error: tag update, min_duration: 10m}
      - do: destroy
