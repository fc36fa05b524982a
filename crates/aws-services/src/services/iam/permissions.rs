//! What roles, users and groups may do: inline policies, attached policies and boundaries.

use super::document::Purpose;
use super::*;

pub static PER_ROLE: Quota = quota("iam_policies_per_role", 10, "Cannot exceed quota for PoliciesPerRole: {limit}");
pub static PER_USER: Quota = quota("iam_policies_per_user", 10, "Cannot exceed quota for PoliciesPerUser: {limit}");
pub static PER_GROUP: Quota = quota("iam_policies_per_group", 10, "Cannot exceed quota for PoliciesPerGroup: {limit}");

/// A kind that has policies. Its first two parts are the inline and the attached ones.
pub(super) struct Holder {
    pub kind: &'static Kind,
    /// As in the names of actions and members.
    pub noun: &'static str,
    /// For all its inline policies together.
    inline_size: usize,
    attachments: &'static Quota,
}

pub(super) static HOLDERS: [Holder; 3] = [
    Holder { kind: &role::KIND, noun: "Role", inline_size: 10_240, attachments: &PER_ROLE },
    Holder { kind: &user::KIND, noun: "User", inline_size: 2_048, attachments: &PER_USER },
    Holder { kind: &group::KIND, noun: "Group", inline_size: 5_120, attachments: &PER_GROUP },
];

fn holder_of(record: &Record) -> &'static Holder {
    HOLDERS.iter().find(|holder| holder.kind == record.kind).expect("only these kinds declare the parts")
}

fn inline_part(record: &Record) -> &'static str {
    record.kind.parts[0].name
}

fn attached_part(record: &Record) -> &'static str {
    record.kind.parts[1].name
}

pub(super) const fn inline(name: &'static str, [put, get, list, remove]: [&'static str; 4], no: &'static str) -> Part {
    Part {
        name,
        key: Some("PolicyName"),
        put,
        get: Some(get),
        list: Some((list, "PolicyNames")),
        remove: Some(remove),
        absent: Absent::Refused(Refusal { code: MISSING, message: no }),
        check: check_inline,
    }
}

pub(super) const fn attached(name: &'static str, [put, list, remove]: [&'static str; 3]) -> Part {
    Part {
        name,
        key: Some("PolicyArn"),
        put,
        get: None,
        list: Some((list, "AttachedPolicies")),
        remove: Some(remove),
        absent: Absent::Refused(Refusal { code: MISSING, message: "Policy {key} was not found." }),
        check: check_attached,
    }
}

pub(super) const fn clear_inline(list: &'static str, remove: &'static str) -> Clear {
    Clear { list, remove, inputs: |it, page| each(it, page, "PolicyNames", "PolicyName") }
}

pub(super) const fn clear_attached(list: &'static str, remove: &'static str) -> Clear {
    Clear { list, remove, inputs: |it, page| each(it, page, "AttachedPolicies.PolicyArn", "PolicyArn") }
}

fn check_inline(scene: &mut Scene, record: &Record, put: &mut Value) -> Outcome<()> {
    let (given, holder) = (text(put, "PolicyDocument"), holder_of(record));
    document::checked(scene, given, Purpose::Identity)?;
    let (size, most) = (document::size(given), holder.inline_size);
    let others = record.entries(inline_part(record)).filter(|(name, _)| *name != text(put, "PolicyName"));
    if others.filter_map(|(_, other)| other["Size"].as_u64()).sum::<u64>() as usize + size > most {
        let (noun, name) = (holder.noun.to_lowercase(), &record.id);
        return refuse(TOO_MANY, format!("Maximum policy size of {most} bytes exceeded for {noun} {name}"));
    }
    put["PolicyDocument"] = document::encoded(given).into();
    put["Size"] = size.into();
    Ok(())
}

fn check_attached(scene: &mut Scene, record: &Record, put: &mut Value) -> Outcome<()> {
    let arn = text(put, "PolicyArn");
    let name = attachable(scene, arn)?;
    let others = record.entries(attached_part(record)).filter(|(other, _)| *other != arn);
    scene.within_quota(holder_of(record).attachments, others.count())?;
    put["PolicyName"] = name.into();
    Ok(())
}

/// The policy's name.
fn attachable(scene: &Scene, arn: &str) -> Outcome<String> {
    if !arn.starts_with("arn:") || !arn.contains(":policy/") {
        return refuse(INVALID, format!("ARN {arn} is not valid."));
    }
    match policy::find(scene, arn) {
        Some(found) if found["Path"] == "/aws-service-role/" => {
            refuse("PolicyNotAttachable", "Cannot attach a Service Role Policy to a Customer Role.")
        }
        Some(found) => Ok(text(&found, "PolicyName").into()),
        None => refuse(MISSING, format!("Policy {arn} does not exist or is not attachable.")),
    }
}

pub(super) fn has_inline(record: &Record) -> bool {
    entity::has(record, inline_part(record))
}

pub(super) fn attached_to(record: &Record) -> impl Iterator<Item = &str> {
    record.entries(attached_part(record)).map(|(arn, _)| arn.as_str())
}

pub(super) fn has_attached(record: &Record) -> bool {
    attached_to(record).next().is_some()
}

const BOUNDARY_AT: &str = "PermissionsBoundary.PermissionsBoundaryArn";
pub(super) const BOUNDARY: Use = Use { kind: "iam_policy", named: Naming::At(&[BOUNDARY_AT]) };

pub(super) fn boundary_of(record: &Record) -> &str {
    record.text(BOUNDARY_AT)
}

/// Sets or removes the boundary, if that is what the call asks for.
pub(super) fn bound(scene: &mut Scene, record: &mut Record, input: &Value) -> Outcome<()> {
    if let Some(arn) = input["PermissionsBoundary"].as_str() {
        attachable(scene, arn)?;
        record.fields["PermissionsBoundary"] =
            json!({"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": arn});
    } else if scene.action().ends_with("PermissionsBoundary") && record.fields["PermissionsBoundary"].take().is_null() {
        return refuse(MISSING, format!("The permissions boundary of {} cannot be found.", record.id));
    }
    Ok(())
}
