//! VPC Block Public Access: a region's setting, and the VPCs and subnets that are excluded from it.

use super::prelude::*;

pub static EXCLUSION: Kind = Kind {
    name: "vpc_block_public_access_exclusion",
    prefix: "vpcbpa-exclude",
    tag_type: "vpc-block-public-access-exclusion",
    stem: "VpcBlockPublicAccessExclusion",
    describe: "DescribeVpcBlockPublicAccessExclusions",
    set: "vpcBlockPublicAccessExclusionSet",
    id_field: "exclusionId",
    id_param: "ExclusionId",
    not_found_code: "InvalidVpcBlockPublicAccessExclusionId.NotFound",
    noun: "exclusion ID",
    uses: &["resourceArn"],
    ..Kind::PLAIN
};

const MAKES: Does = Create(&EXCLUSION, "vpcBlockPublicAccessExclusion.exclusionId");

pub static FAMILY: Family = Family {
    kinds: &[&EXCLUSION],
    writes: &[
        write("CreateVpcBlockPublicAccessExclusion", MAKES, &["VpcId", "SubnetId"]),
        write("ModifyVpcBlockPublicAccessExclusion", Change, &["ExclusionId"]),
        write("DeleteVpcBlockPublicAccessExclusion", Delete, &["ExclusionId"]),
    ],
    actions: &[
        ("CreateVpcBlockPublicAccessExclusion", create),
        ("ModifyVpcBlockPublicAccessExclusion", modify),
        ("DeleteVpcBlockPublicAccessExclusion", delete),
        ("DescribeVpcBlockPublicAccessExclusions", describe::<Exclusion>),
        ("ModifyVpcBlockPublicAccessOptions", modify_options),
        ("DescribeVpcBlockPublicAccessOptions", |region, _| show_options(region)),
    ],
};

#[derive(Clone)]
struct Exclusion {
    resource: String,
    mode: String,
    state: &'static str,
    created: String,
}

impl Record for Exclusion {
    const KIND: &'static Kind = &EXCLUSION;

    fn parent(&self) -> Option<&str> {
        Some(&self.resource)
    }
}

impl Described for Exclusion {
    const FILTERS: Filters = &[("resource-arn", "resourceArn"), ("state", "state")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "exclusionId": id, "internetGatewayExclusionMode": self.mode, "state": self.state, "creationTimestamp": self.created,
            "resourceArn": Kind::of_id(&self.resource).map(|kind| region.arn(kind, &self.resource)),
        })
    }
}

fn one_of(params: &Params, name: &str, known: &[&str]) -> Outcome<String> {
    match params.required(name)? {
        value if known.contains(&value) => Ok(value.into()),
        value => invalid(format!("Invalid value '{value}' for {name}")),
    }
}

fn mode(params: &Params) -> Outcome<String> {
    one_of(params, "InternetGatewayExclusionMode", &["allow-bidirectional", "allow-egress"])
}

fn settle(region: &mut Region, id: &str) {
    let Ok(exclusion) = region.table_mut::<Exclusion>().get_mut(id) else { return };
    match exclusion.state {
        "create-in-progress" => exclusion.state = "create-complete",
        "update-in-progress" => exclusion.state = "update-complete",
        _ => drop(region.remove(Region::table_mut::<Exclusion>, id)),
    }
}

fn begin(region: &mut Region, id: &str) -> Outcome {
    region.after(Timing::PublicAccessChange, id, settle);
    Ok(json!({"vpcBlockPublicAccessExclusion": region.show::<Exclusion>(id)}))
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let resource = match (params.get("VpcId"), params.get("SubnetId")) {
        (Some(id), None) => region.vpcs.get(id).map(|_| id.to_owned())?,
        (None, Some(id)) => region.subnets.get(id).map(|_| id.to_owned())?,
        _ => return refuse("InvalidParameterCombination", "Exactly one of VpcId and SubnetId must be specified."),
    };
    if Exclusion::table(region).count_inside(&resource) > 0 {
        return invalid(format!("An exclusion already exists for {resource}."));
    }
    let exclusion = Exclusion { resource, mode: mode(params)?, state: "create-in-progress", created: region.date() };
    let id = region.new_tagged(&EXCLUSION, params);
    region.table_mut().insert(&id, exclusion);
    begin(region, &id)
}

fn settled<'a>(region: &'a mut Region, id: &str) -> Outcome<&'a mut Exclusion> {
    let exclusion = region.table_mut::<Exclusion>().get_mut(id)?;
    match exclusion.state {
        state if state.ends_with("in-progress") => refuse("IncorrectState", format!("{id} is in the state {state}.")),
        _ => Ok(exclusion),
    }
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("ExclusionId")?;
    let exclusion = settled(region, id)?;
    (exclusion.mode, exclusion.state) = (mode(params)?, "update-in-progress");
    begin(region, id)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("ExclusionId")?;
    settled(region, id)?.state = "delete-in-progress";
    begin(region, id)
}

/// An exclusion goes with its VPC or subnet.
pub(super) fn end_all(region: &mut Region, resource: &str) {
    for id in Exclusion::table(region).ids_inside(resource) {
        region.remove(Region::table_mut::<Exclusion>, &id);
    }
}

fn show_options(region: &Region) -> Outcome {
    let mode = region.public_access_block.as_deref();
    Ok(json!({"vpcBlockPublicAccessOptions": {
        "awsAccountId": region.account(), "awsRegion": region.name, "internetGatewayBlockMode": mode.unwrap_or("off"),
        "state": if mode.is_some() { "update-complete" } else { "default-state" }, "managedBy": "account",
        "exclusionsAllowed": "allowed",
    }}))
}

fn modify_options(region: &mut Region, params: &Params) -> Outcome {
    let known = ["off", "block-bidirectional", "block-ingress"];
    region.public_access_block = Some(one_of(params, "InternetGatewayBlockMode", &known)?);
    show_options(region)
}
