//! Access control lists, and the two settings that restrict them: object ownership and the public access block.

use super::contents::{digest, version_mut};
use super::*;
use crate::services::s3control;

pub(super) const LOG_DELIVERY: &str = "http://acs.amazonaws.com/groups/s3/LogDelivery";
const ALL_USERS: &str = "http://acs.amazonaws.com/groups/global/AllUsers";
const AUTHENTICATED: &str = "http://acs.amazonaws.com/groups/global/AuthenticatedUsers";
/// The canonical id under which EC2 reads bundled images.
const EC2: &str = "6aa5a366c34c1cbe25dc49211496e913e0351eb0e8c37aa3477e40942ec6b97c";
const ENFORCED: &str = "BucketOwnerEnforced";

pub(super) const ACL: Part = Part {
    name: "s3_bucket_acl",
    put: "PutBucketAcl",
    get: Some("GetBucketAcl"),
    check: |scene, bucket, input| {
        *input = replacement(scene, bucket, input)?;
        Ok(())
    },
    ..Part::PLAIN
};

pub(super) const OWNERSHIP: Part = Part {
    name: "s3_bucket_ownership_controls",
    put: "PutBucketOwnershipControls",
    get: Some("GetBucketOwnershipControls"),
    remove: Some("DeleteBucketOwnershipControls"),
    absent: absent("OwnershipControlsNotFoundError", "The bucket ownership controls were not found"),
    check: |scene, bucket, input| {
        well_formed(path::items(input, "Rules").len() == 1)?;
        fits_ownership(&scene.place, setting(bucket, &ACL), is_enforced(input))
    },
    ..Part::PLAIN
};

pub(super) const PUBLIC_ACCESS_BLOCK: Part = Part {
    name: "s3_bucket_public_access_block",
    put: "PutPublicAccessBlock",
    get: Some("GetPublicAccessBlock"),
    remove: Some("DeletePublicAccessBlock"),
    absent: absent("NoSuchPublicAccessBlockConfiguration", "The public access block configuration was not found"),
    check: |_, _, input| {
        *input = s3control::block(input, false);
        Ok(())
    },
    ..Part::PLAIN
};

pub(super) fn owner(place: &Place) -> Value {
    json!({"ID": hex::encode(digest("SHA256", place.account.as_bytes()))})
}

fn is_enforced(controls: &Value) -> bool {
    controls["OwnershipControls"]["Rules"][0]["ObjectOwnership"] == ENFORCED
}

pub(super) fn has_acls(bucket: &Record) -> bool {
    !is_enforced(setting(bucket, &OWNERSHIP))
}

/// Refuses a public grant if this switch is on, for the bucket or for the account.
pub(super) fn unless_blocked(scene: &mut Scene, bucket: &Record, switch: &str, what: &str) -> Outcome<()> {
    let is_on = setting(bucket, &PUBLIC_ACCESS_BLOCK)["PublicAccessBlockConfiguration"][switch] == true;
    let message = format!(
        "User: {} is not authorized to perform: s3:{} on resource: \"{}\" because public {what} are prevented by the \
         {switch} setting in S3 Block Public Access.",
        scene.caller,
        scene.action(),
        scene.arn(bucket)
    );
    require(!is_on && !s3control::blocks(scene, switch), "AccessDenied", message)
}

/// A new bucket blocks all public access and, unless told otherwise, has no ACLs.
pub(super) fn start(scene: &mut Scene, bucket: &mut Record, input: &Value) -> Outcome<()> {
    let ownership = input["ObjectOwnership"].as_str().unwrap_or(ENFORCED);
    set(bucket, &OWNERSHIP, json!({"OwnershipControls": {"Rules": [{"ObjectOwnership": ownership}]}}));
    set(bucket, &PUBLIC_ACCESS_BLOCK, s3control::block(&Value::Null, true));
    reset_acl(scene, bucket, input)
}

pub(super) fn reset_acl(scene: &mut Scene, bucket: &mut Record, input: &Value) -> Outcome<()> {
    let acl = asked(&scene.place, input)?;
    fits_ownership(&scene.place, &acl, !has_acls(bucket))?;
    let message = "Bucket cannot have public ACLs set with BlockPublicAccess enabled";
    require(!is_public(&acl), "InvalidBucketAclWithBlockPublicAccessError", message)?;
    set(bucket, &ACL, acl);
    Ok(())
}

fn fits_ownership(place: &Place, acl: &Value, is_enforced: bool) -> Outcome<()> {
    let message = "Bucket cannot have ACLs set with ObjectOwnership's BucketOwnerEnforced setting";
    require(!is_enforced || is_private(place, acl), "InvalidBucketAclWithObjectOwnership", message)
}

fn is_private(place: &Place, acl: &Value) -> bool {
    path::items(acl, "Grants").iter().all(|grant| grant["Grantee"]["ID"] == owner(place)["ID"])
}

fn is_public(acl: &Value) -> bool {
    path::texts(acl, "Grants.Grantee.URI").iter().any(|group| [ALL_USERS, AUTHENTICATED].contains(&group.as_str()))
}

fn grant(by: &str, who: &str, permission: &str) -> Value {
    let grantee = match by {
        "id" => json!({"Type": "CanonicalUser", "ID": who}),
        "uri" => json!({"Type": "Group", "URI": who}),
        _ => json!({"Type": "AmazonCustomerByEmail", "EmailAddress": who}),
    };
    json!({"Grantee": grantee, "Permission": permission})
}

/// The grants in headers such as `x-amz-grant-read: id="…", uri="…"`.
pub(super) fn header_grants(input: &Value) -> Vec<Value> {
    let headers = [
        ("GrantFullControl", "FULL_CONTROL"),
        ("GrantRead", "READ"),
        ("GrantReadACP", "READ_ACP"),
        ("GrantWrite", "WRITE"),
        ("GrantWriteACP", "WRITE_ACP"),
    ];
    let grants_in = |(member, permission): (&str, &'static str)| {
        let named = text(input, member).split_terminator(',').map(|own| own.split_once('=').unwrap_or_default());
        named.map(move |(by, who)| grant(by.trim(), who.trim().trim_matches('"'), permission))
    };
    headers.into_iter().flat_map(grants_in).collect()
}

fn canned(owner: &Value, name: &str) -> Outcome<Vec<Value>> {
    let others = match name {
        "" | "private" | "bucket-owner-read" | "bucket-owner-full-control" => vec![],
        "public-read" => vec![grant("uri", ALL_USERS, "READ")],
        "public-read-write" => vec![grant("uri", ALL_USERS, "READ"), grant("uri", ALL_USERS, "WRITE")],
        "authenticated-read" => vec![grant("uri", AUTHENTICATED, "READ")],
        "log-delivery-write" => vec![grant("uri", LOG_DELIVERY, "WRITE"), grant("uri", LOG_DELIVERY, "READ_ACP")],
        "aws-exec-read" => vec![grant("id", EC2, "READ")],
        _ => return refuse("InvalidArgument", "The canned ACL is not valid."),
    };
    Ok([vec![grant("id", text(owner, "ID"), "FULL_CONTROL")], others].concat())
}

/// The ACL that a request asks for in any of the three ways, or else the private one.
fn asked(place: &Place, input: &Value) -> Outcome {
    let (owner, in_headers, name) = (owner(place), header_grants(input), text(input, "ACL"));
    let message = "Specifying both Canned ACLs and Header Grants is not allowed";
    require(name.is_empty() || in_headers.is_empty(), "InvalidRequest", message)?;
    let mut grants = match &input["AccessControlPolicy"] {
        Value::Null if in_headers.is_empty() => canned(&owner, name)?,
        Value::Null => in_headers,
        policy => {
            let message = "This request does not support content";
            require(name.is_empty() && in_headers.is_empty(), "UnexpectedContent", message)?;
            let message = "The XML you provided was not well-formed or did not validate against our published schema";
            require(has(policy, "Owner.ID"), "MalformedACLError", message)?;
            require(policy["Owner"]["ID"] == owner["ID"], "AccessDenied", "Access Denied")?;
            path::items(policy, "Grants").into_iter().cloned().collect()
        }
    };
    for grantee in grants.iter_mut().map(|grant| path::place(grant, "Grantee")) {
        let (id, group) = (text(grantee, "ID"), text(grantee, "URI"));
        match text(grantee, "Type") {
            "Group" => require(
                [ALL_USERS, AUTHENTICATED, LOG_DELIVERY].contains(&group),
                "InvalidArgument",
                "Invalid group uri",
            ),
            "CanonicalUser" => require(id.len() >= 64 && hex::decode(id).is_ok(), "InvalidArgument", "Invalid id"),
            _ => refuse("MethodNotAllowed", "The specified method is not allowed against this resource."),
        }?;
        grantee["DisplayName"] = Value::Null;
    }
    Ok(json!({"Owner": owner, "Grants": grants}))
}

/// The ACL of a new object. A bucket without ACLs takes those that give nothing to anyone else.
pub(super) fn for_object(scene: &mut Scene, bucket: &Record, input: &Value) -> Outcome {
    let acl = asked(&scene.place, input)?;
    if is_public(&acl) {
        unless_blocked(scene, bucket, "BlockPublicAcls", "ACLs")?;
    }
    allows_acls(has_acls(bucket) || is_private(&scene.place, &acl))?;
    Ok(acl)
}

fn allows_acls(holds: bool) -> Outcome<()> {
    require(holds, "AccessControlListNotSupported", "The bucket does not allow ACLs")
}

fn replacement(scene: &mut Scene, bucket: &Record, input: &Value) -> Outcome {
    let is_given = has(input, "ACL") || has(input, "AccessControlPolicy") || !header_grants(input).is_empty();
    require(is_given, "MissingSecurityHeader", "Your request was missing a required header")?;
    let acl = for_object(scene, bucket, input)?;
    allows_acls(has_acls(bucket) || input["ACL"] == "bucket-owner-full-control")?;
    Ok(acl)
}

pub(super) fn put_object_acl(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let acl = replacement(scene, &bucket, input)?;
    version_mut(scene, input)?.acl = acl;
    Ok(json!({}))
}

pub(super) fn get_object_acl(scene: &mut Scene, input: &Value) -> Outcome {
    let acl = version_mut(scene, input)?.acl.clone();
    if has_acls(bucket_in(scene, input)?) { Ok(acl) } else { asked(&scene.place, &Value::Null) }
}
