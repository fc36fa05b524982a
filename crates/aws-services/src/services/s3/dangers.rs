//! The calls that share a bucket, or would stop a sweep from deleting it.

use super::*;

const SHARE: &str = "give access to someone outside the account";
const LOCK: &str = "lock objects in compliance mode, which nobody can undo";

pub(super) const ALL: &[Danger] = &[
    Danger::always("CreateSession", "hand out credentials"),
    Danger::always("CreateBucketMetadata*", "make tables in the account's own table bucket, which outlive the run"),
    Danger {
        action: "CreateBucket",
        when: |input, _| directory::is_name(text(input, "Bucket")),
        would: "make a directory bucket, which a sweep cannot reach",
    },
    Danger { action: "CreateBucket", when: shares_by_acl, would: SHARE },
    Danger { action: "CreateMultipartUpload", when: shares_by_acl, would: SHARE },
    Danger { action: "CopyObject", when: shares_by_acl, would: SHARE },
    Danger { action: "Put*", when: shares_by_acl, would: SHARE },
    Danger {
        action: "PutBucketPolicy",
        when: |input, place| Danger::policy_shares(&input["Policy"], place),
        would: SHARE,
    },
    Danger {
        action: "PutBucketPolicy",
        when: |input, _| policy::may_lock_out(text(input, "Policy")),
        would: "set a policy that a sweep may be unable to remove",
    },
    Danger {
        action: "PutBucketReplication",
        when: |input, place| {
            path::texts(input, "ReplicationConfiguration.Rules.Destination.Account")
                .iter()
                .any(|to| *to != place.account)
        },
        would: "copy objects to another account",
    },
    Danger {
        action: "PutBucketVersioning",
        when: |input, _| text(input, "VersioningConfiguration.MFADelete") == "Enabled",
        would: "make deletion need the root user's MFA device",
    },
    Danger { action: "CreateMultipartUpload", when: locks_for_good, would: LOCK },
    Danger { action: "CopyObject", when: locks_for_good, would: LOCK },
    Danger { action: "PutObject*", when: locks_for_good, would: LOCK },
];

fn locks_for_good(input: &Value, _: &Place) -> bool {
    let modes = ["ObjectLockMode", "Retention.Mode", "ObjectLockConfiguration.Rule.DefaultRetention.Mode"];
    modes.iter().any(|at| text(input, at) == "COMPLIANCE")
}

/// Whose a canonical id is cannot be told from the request, unless the request names it as the owner.
fn shares_by_acl(input: &Value, _: &Place) -> bool {
    let owner = path::at(input, "AccessControlPolicy.Owner.ID");
    let is_outsider = |grant: &Value| match &grant["Grantee"] {
        grantee if grantee["URI"] == access::LOG_DELIVERY => false,
        grantee => owner.is_null() || grantee["ID"] != *owner,
    };
    matches!(text(input, "ACL"), "public-read" | "public-read-write" | "authenticated-read")
        || access::header_grants(input).iter().any(is_outsider)
        || path::items(input, "AccessControlPolicy.Grants").into_iter().any(is_outsider)
        || path::items(input, "BucketLoggingStatus.LoggingEnabled.TargetGrants").into_iter().any(is_outsider)
}
