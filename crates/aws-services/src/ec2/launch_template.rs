//! Launch templates. Like AWS, the cloud checks what a version refers to only when something is launched from it.

use std::collections::BTreeMap;

use base64::Engine;
use chaos_aws_wire::untyped::REPEATED;
use chaos_aws_wire::{Operation, Service, Shape};

use super::describe::{describe_among, filtered};
use super::prelude::*;
use crate::path;

pub static LAUNCH_TEMPLATE: Kind = Kind {
    name: "launch_template",
    prefix: "lt",
    tag_type: "launch-template",
    stem: "LaunchTemplate",
    describe: "DescribeLaunchTemplates",
    set: "launchTemplates",
    id_field: "launchTemplateId",
    id_param: "LaunchTemplateId",
    not_found_code: "InvalidLaunchTemplateId.NotFound",
    noun: "launch template",
    page: Some((1, 200)),
    ..Kind::PLAIN
};

const NAMES_TEMPLATE: &[&str] = &["LaunchTemplateId", "LaunchTemplateName"];

pub static FAMILY: Family = Family {
    kinds: &[&LAUNCH_TEMPLATE],
    writes: &[
        write("CreateLaunchTemplate", Create(&LAUNCH_TEMPLATE, "launchTemplate.launchTemplateId"), &[]),
        write("CreateLaunchTemplateVersion", Change, NAMES_TEMPLATE),
        write("ModifyLaunchTemplate", Change, NAMES_TEMPLATE),
        write("DeleteLaunchTemplateVersions", Change, NAMES_TEMPLATE),
        write("DeleteLaunchTemplate", Delete, NAMES_TEMPLATE),
    ],
    actions: &[
        ("CreateLaunchTemplate", create),
        ("CreateLaunchTemplateVersion", create_version),
        ("ModifyLaunchTemplate", modify),
        ("DeleteLaunchTemplateVersions", delete_versions),
        ("DeleteLaunchTemplate", delete),
        ("DescribeLaunchTemplates", list),
        ("DescribeLaunchTemplateVersions", list_versions),
    ],
};

const USER_DATA_LIMIT: usize = 16_384;

#[derive(Clone)]
struct Template {
    name: String,
    created: String,
    default: i64,
    /// Numbers are never used again.
    issued: i64,
    versions: BTreeMap<i64, Version>,
}

#[derive(Clone)]
struct Version {
    description: Option<String>,
    created: String,
    /// Under the model's member names, which requests, replies and `RunInstances` share.
    data: Value,
}

impl Record for Template {
    const KIND: &'static Kind = &LAUNCH_TEMPLATE;

    /// Indexes it by name.
    fn parent(&self) -> Option<&str> {
        Some(&self.name)
    }
}

impl Described for Template {
    const PARENT_FILTER: &'static str = "launch-template-name";
    const FILTERS: Filters = &[("launch-template-name", "launchTemplateName"), ("create-time", "createTime")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "launchTemplateId": id, "launchTemplateName": self.name, "createTime": self.created,
            "createdBy": creator(region), "defaultVersionNumber": self.default, "latestVersionNumber": self.latest(),
        })
    }
}

impl Template {
    fn latest(&self) -> i64 {
        self.versions.keys().next_back().copied().unwrap_or(self.default)
    }

    fn number(&self, id: &str, version: &str) -> Outcome<i64> {
        match (version, version.parse()) {
            ("$Default", _) => Ok(self.default),
            ("$Latest", _) => Ok(self.latest()),
            (_, Ok(number)) if self.versions.contains_key(&number) => Ok(number),
            (_, Ok(_)) => refuse(
                "InvalidLaunchTemplateId.VersionNotFound",
                format!("Could not find launch template version {version} for launch template {id}."),
            ),
            _ => invalid(
                "Invalid launch template version: either '$Default', '$Latest', or a numeric version are allowed.",
            ),
        }
    }

    fn show_version(&self, id: &str, number: i64, region: &Region) -> Outcome {
        let (version, reply) = (&self.versions[&number], operation("CreateLaunchTemplateVersion")?.output().ok());
        let shape = ["LaunchTemplateVersion", "LaunchTemplateData"]
            .iter()
            .fold(reply, |shape, name| Some(shape?.member(name)?.shape()));
        Ok(json!({
            "launchTemplateId": id, "launchTemplateName": self.name, "versionNumber": number,
            "versionDescription": version.description, "createTime": version.created, "createdBy": creator(region),
            "defaultVersion": number == self.default,
            "launchTemplateData": shape.map(|shape| in_wire_names(shape, &version.data)),
        }))
    }
}

fn creator(region: &Region) -> String {
    format!("arn:{}:iam::{account}:user/embedded", region.partition(), account = region.account())
}

pub(super) fn operation(action: &str) -> Outcome<&'static Operation> {
    let known = Service::named("ec2").and_then(|ec2| ec2.operation(action));
    known.ok_or_else(|| ApiError::not_modelled(format!("the action ec2:{action}")))
}

fn typed(action: &str, params: &Params) -> Outcome {
    operation(action)?.input_from_form(params.iter()).or_else(|error| invalid(error.to_string()))
}

fn in_wire_names(shape: &Shape, value: &Value) -> Value {
    let show = |(name, field): (&String, &Value)| {
        let member = shape.member(name)?;
        let shown = match name.as_str() {
            // An interface's groups are the one list here whose items are not called `item`.
            "Groups" => json!({format!("{REPEATED}groupId"): field}),
            _ => in_wire_names(member.shape(), field),
        };
        Some((member.wire_name().to_owned(), shown))
    };
    match (value, shape.element()) {
        (Value::Array(items), Some(element)) => items.iter().map(|item| in_wire_names(element, item)).collect(),
        (Value::Object(fields), _) => fields.iter().filter_map(show).collect(),
        _ => value.clone(),
    }
}

fn by_name(region: &Region, name: &str) -> Outcome<String> {
    let message = "At least one of the launch templates specified in the request does not exist.";
    let found = Template::table(region).ids_inside(name).pop();
    found.map_or_else(|| refuse("InvalidLaunchTemplateName.NotFoundException", message), Ok)
}

fn named<'a>(region: &'a Region, params: &Params) -> Outcome<(String, &'a Template)> {
    let id = match NAMES_TEMPLATE.iter().map(|name| params.required(name)).collect::<Vec<_>>()[..] {
        [Ok(id), Err(_)] => id.to_owned(),
        [Err(_), Ok(name)] => by_name(region, name)?,
        [Ok(_), Ok(_)] => {
            let message = "Either provide launch template ID or launch template name to modify the template.";
            return refuse("InvalidParameterCombination", message);
        }
        _ => return refuse("MissingParameter", "The request must contain the parameter launchTemplateId"),
    };
    Template::table(region).get(&id).map(|template| (id, template))
}

pub(super) fn check_user_data(encoded: Option<&str>) -> Outcome<()> {
    match encoded.map(|text| base64::engine::general_purpose::STANDARD.decode(text)) {
        Some(Err(_)) => refuse("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data."),
        Some(Ok(bytes)) if bytes.len() > USER_DATA_LIMIT => {
            refuse("InvalidUserData.Malformed", format!("User data is limited to {USER_DATA_LIMIT} bytes"))
        }
        _ => Ok(()),
    }
}

fn new_version(region: &Region, params: &Params, source: Value) -> Outcome<Version> {
    check_user_data(params.get("LaunchTemplateData.UserData"))?;
    for specification in params.under("LaunchTemplateData").groups("TagSpecification") {
        if specification.groups("Tag").is_empty() {
            return refuse("InvalidTagSpecification.Malformed", "The tags cannot be null or empty.");
        }
    }
    let given = typed("CreateLaunchTemplateVersion", params)?["LaunchTemplateData"].take();
    let data = if given.is_object() { path::merged(source, &given) } else { source };
    Ok(Version { description: params.owned("VersionDescription"), created: region.date(), data })
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let name = params.required("LaunchTemplateName")?;
    if !(3..=128).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-()./_".contains(c)) {
        let message = "A launch template name must be between 3 and 128 characters, and may contain letters, numbers, \
                       and the following characters: - ( ) . / _.";
        return refuse("InvalidLaunchTemplateName.MalformedException", message);
    }
    if by_name(region, name).is_ok() {
        return refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
    }
    let versions = [(1, new_version(region, params, json!({}))?)].into();
    region.within_quota(Quota::LaunchTemplate, || Template::table(region).len())?;
    let (id, created) = (region.new_tagged(&LAUNCH_TEMPLATE, params), region.date());
    region.table_mut().insert(&id, Template { name: name.into(), created, default: 1, issued: 1, versions });
    Ok(json!({"launchTemplate": region.show::<Template>(&id)}))
}

fn create_version(region: &mut Region, params: &Params) -> Outcome {
    let (id, template) = named(region, params)?;
    let source = match params.get("SourceVersion") {
        Some(source) => template.versions[&template.number(&id, source)?].data.clone(),
        None => json!({}),
    };
    let (version, number) = (new_version(region, params, source)?, template.issued + 1);
    region.table_mut::<Template>().update(&id, |template| {
        template.issued = number;
        template.versions.insert(number, version);
    });
    Ok(json!({"launchTemplateVersion": Template::table(region)[&id].show_version(&id, number, region)?}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let (id, template) = named(region, params)?;
    let number = template.number(&id, params.get("SetDefaultVersion").unwrap_or("$Default"))?;
    region.table_mut::<Template>().update(&id, |template| template.default = number);
    Ok(json!({"launchTemplate": region.show::<Template>(&id)}))
}

fn delete_versions(region: &mut Region, params: &Params) -> Outcome {
    let (id, _) = named(region, params)?;
    let (template, mut deleted, mut kept) = (region.table_mut::<Template>().get_mut(&id)?, Vec::new(), Vec::new());
    let parse = |text: &str| text.parse().or_else(|_| invalid(format!("Invalid launch template version: {text}")));
    for number in params.list("LaunchTemplateVersion").into_iter().map(parse).collect::<Outcome<Vec<i64>>>()? {
        let shown = json!({"launchTemplateId": id, "launchTemplateName": template.name, "versionNumber": number});
        let (code, message) = if number == template.default {
            ("unexpectedError", "The default version cannot be deleted.")
        } else if template.versions.remove(&number).is_none() {
            ("launchTemplateVersionDoesNotExist", "The launch template version does not exist.")
        } else {
            deleted.push(shown);
            continue;
        };
        kept.push(path::merged(shown, &json!({"responseError": {"code": code, "message": message}})));
    }
    Ok(
        json!({"successfullyDeletedLaunchTemplateVersionSet": deleted, "unsuccessfullyDeletedLaunchTemplateVersionSet": kept}),
    )
}

/// Nothing that uses a template stops its delete.
fn delete(region: &mut Region, params: &Params) -> Outcome {
    let (id, template) = named(region, params)?;
    let shown = template.render(&id, region);
    region.remove(Region::table_mut::<Template>, &id);
    Ok(json!({"launchTemplate": shown}))
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let mut ids = params.owned_list("LaunchTemplateId");
    for name in params.list("LaunchTemplateName") {
        ids.push(by_name(region, name)?);
    }
    describe_among::<Template>(region, params, ids, None)
}

fn list_versions(region: &mut Region, params: &Params) -> Outcome {
    let (id, template) = named(region, params)?;
    let asked = params.list("LaunchTemplateVersion").into_iter().map(|version| template.number(&id, version));
    let asked = asked.collect::<Outcome<Vec<_>>>()?;
    let range = params.number("MinVersion")?.unwrap_or(1)..=params.number("MaxVersion")?.unwrap_or(i64::MAX);
    let numbers =
        template.versions.keys().rev().filter(|own| range.contains(own) && (asked.is_empty() || asked.contains(own)));
    let versions = numbers.map(|number| template.show_version(&id, *number, region)).collect::<Outcome<Vec<_>>>()?;
    let known = &[
        ("is-default-version", "defaultVersion"),
        ("image-id", "launchTemplateData.imageId"),
        ("instance-type", "launchTemplateData.instanceType"),
    ];
    Ok(json!({"launchTemplateVersionSet": filtered(params, known, versions)?}))
}

/// A launch's parameters over those of the template that it names, if it names one.
pub(super) fn applied(region: &Region, params: &Params) -> Outcome<Params> {
    let reference = params.under("LaunchTemplate");
    if reference.is_empty() {
        return Ok(params.clone());
    }
    let (id, template) = named(region, &reference)?;
    let number = template.number(&id, reference.get("Version").unwrap_or("$Default"))?;
    let (launch, mut input) = (operation("RunInstances")?, template.versions[&number].data.clone());
    let origin = [("id", id), ("version", number.to_string())]
        .map(|(key, value)| json!({"Key": format!("aws:ec2launchtemplate:{key}"), "Value": value}));
    let marks = json!({"TagSpecifications": [{"ResourceType": "instance", "Tags": origin}]});
    for (name, own) in [typed("RunInstances", params)?, marks].iter().filter_map(Value::as_object).flatten() {
        match (name.as_str(), &mut input[name], own) {
            // Of two entries for one tag or device, the later counts.
            ("TagSpecifications" | "BlockDeviceMappings", Value::Array(all), Value::Array(own)) => {
                all.extend(own.clone())
            }
            ("Placement" | "MetadataOptions", Value::Object(all), Value::Object(own)) => all.extend(own.clone()),
            (_, place, _) => *place = own.clone(),
        }
    }
    let form = launch.input().and_then(|shape| launch.input_to_form(&crate::store::fitted(shape, input)));
    form.map(Params::from_iter).or_else(|error| invalid(error.to_string()))
}
