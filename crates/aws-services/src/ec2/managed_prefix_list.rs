//! Managed prefix lists: named sets of ranges that rules and routes refer to.

use ipnet::IpNet;
use itertools::Itertools;

use super::describe::filtered;
use super::prelude::*;

pub static PREFIX_LIST: Kind = Kind {
    name: "ec2_managed_prefix_list",
    prefix: "pl",
    tag_type: "prefix-list",
    stem: "ManagedPrefixList",
    describe: "DescribeManagedPrefixLists",
    set: "prefixListSet",
    id_field: "prefixListId",
    id_param: "PrefixListId",
    id_filter: "prefix-list-id",
    not_found_code: "InvalidPrefixListID.NotFound",
    noun: "prefix list ID",
    page: Some((1, 100)),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&PREFIX_LIST],
    writes: &[
        write("CreateManagedPrefixList", Create(&PREFIX_LIST, "prefixList.prefixListId"), &[]),
        write("ModifyManagedPrefixList", Change, &["PrefixListId"]),
        write("DeleteManagedPrefixList", Delete, &["PrefixListId"]),
    ],
    actions: &[
        ("CreateManagedPrefixList", create),
        ("ModifyManagedPrefixList", modify),
        ("DeleteManagedPrefixList", delete),
        ("DescribeManagedPrefixLists", list),
        ("GetManagedPrefixListEntries", entries),
    ],
};

/// The services whose lists AWS keeps in every region.
const AWS_OWN: [&str; 3] = ["{region}.s3", "{region}.dynamodb", "global.cloudfront.origin-facing"];

#[derive(Clone)]
struct PrefixList {
    name: String,
    family: String,
    room: i64,
    version: i64,
    state: &'static str,
    /// Ranges with their descriptions.
    entries: Vec<(IpNet, Option<String>)>,
}

impl Record for PrefixList {
    const KIND: &'static Kind = &PREFIX_LIST;
}

impl Described for PrefixList {
    const FILTERS: Filters = &[("prefix-list-name", "prefixListName"), ("owner-id", "ownerId")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "prefixListId": id, "prefixListName": self.name, "prefixListArn": region.arn(&PREFIX_LIST, id),
            "addressFamily": self.family, "maxEntries": self.room, "version": self.version, "state": self.state,
            "ownerId": region.account(),
        })
    }
}

impl PrefixList {
    fn add(&mut self, entries: &[Params]) -> Outcome<()> {
        for entry in entries {
            let text = entry.required("Cidr")?;
            let fits = |range: &IpNet| matches!(range, IpNet::V4(_)) == (self.family == "IPv4");
            let Some(range) = text.parse().ok().filter(fits) else {
                return invalid(format!("The CIDR '{text}' is not a valid {} CIDR.", self.family));
            };
            if self.entries.iter().any(|(known, _)| *known == range) {
                return invalid(format!("The CIDR '{text}' is already in the prefix list."));
            }
            self.entries.push((range, entry.owned("Description")));
        }
        if self.entries.len() as i64 > self.room {
            return refuse("PrefixListMaxEntriesExceeded", "The number of entries exceeds the list's maximum.");
        }
        Ok(())
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (name, family) = (params.required("PrefixListName")?.to_owned(), params.required("AddressFamily")?.to_owned());
    if name.starts_with("com.amazonaws") {
        return invalid("The prefix list name cannot begin with (com.amazonaws).");
    }
    params.required("MaxEntries")?;
    let room = params.number("MaxEntries")?.unwrap_or_default();
    let mut list = PrefixList { name, family, room, version: 1, state: "create-complete", entries: Vec::new() };
    list.add(&params.groups("Entry"))?;
    let id = region.new_tagged(&PREFIX_LIST, params);
    region.table_mut().insert(&id, list);
    Ok(json!({"prefixList": region.show::<PrefixList>(&id)}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("PrefixListId")?;
    let mut list = PrefixList::table(region).get(id)?.clone();
    let (added, removed) = (params.groups("AddEntry"), params.all("RemoveEntry.Cidr").collect_vec());
    if !added.is_empty() || !removed.is_empty() {
        if params.get("MaxEntries").is_some() {
            return refuse("InvalidParameterCombination", "The entries and the size cannot be modified together.");
        }
        if params.number("CurrentVersion")? != Some(list.version) {
            return refuse("PrefixListVersionMismatch", "The prefix list has the incorrect version number.");
        }
        list.version += 1;
    }
    list.entries.retain(|(range, _)| !removed.contains(&range.to_string().as_str()));
    list.room = params.number("MaxEntries")?.unwrap_or(list.room);
    list.add(&added)?;
    (list.name, list.state) = (params.owned("PrefixListName").unwrap_or(list.name), "modify-complete");
    region.table_mut().insert(id, list);
    Ok(json!({"prefixList": region.show::<PrefixList>(id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("PrefixListId")?;
    PrefixList::table(region).get(id)?;
    if region.rules.iter().any(|(own, rule)| rule.render(own, region)["prefixListId"] == id) {
        return has_dependencies("prefix list", id);
    }
    let shown = crate::path::merged(region.show::<PrefixList>(id), &json!({"state": "delete-in-progress"}));
    region.remove(Region::table_mut::<PrefixList>, id);
    Ok(json!({"prefixList": shown}))
}

fn aws_lists(region: &Region) -> [Value; 3] {
    AWS_OWN.map(|service| {
        let name = format!("com.amazonaws.{}", service.replace("{region}", &region.name));
        let id = super::catalog::prefix_list_id(&name);
        json!({
            "prefixListArn": region.arn(&PREFIX_LIST, &id).replace(region.account(), "aws"), "prefixListId": id,
            "prefixListName": name, "addressFamily": "IPv4", "state": "create-complete", "ownerId": "AWS",
        })
    })
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let (asked, mut built_in) = (params.list("PrefixListId"), aws_lists(region).to_vec());
    built_in.retain(|list| asked.is_empty() || asked.iter().any(|id| list["prefixListId"] == *id));
    let own =
        asked.iter().filter(|id| built_in.iter().all(|list| list["prefixListId"] != **id)).map(|id| id.to_string());
    let mut reply = match own.collect_vec() {
        own if own.is_empty() && !asked.is_empty() => json!({"prefixListSet": []}),
        own => super::describe::describe_among::<PrefixList>(region, params, own, None)?,
    };
    if let (None, Some(page)) = (params.get("NextToken"), reply["prefixListSet"].as_array_mut()) {
        let known =
            &[("prefix-list-id", "prefixListId"), ("prefix-list-name", "prefixListName"), ("owner-id", "ownerId")];
        page.extend(filtered(params, known, built_in)?);
    }
    Ok(reply)
}

fn entries(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("PrefixListId")?;
    if aws_lists(region).iter().any(|list| list["prefixListId"] == id) {
        return Ok(json!({"entrySet": [{"cidr": "192.0.2.0/24"}]}));
    }
    let show = |(range, description): &(IpNet, Option<String>)| json!({"cidr": range, "description": description});
    Ok(json!({"entrySet": Value::from_iter(PrefixList::table(region).get(id)?.entries.iter().map(show))}))
}
