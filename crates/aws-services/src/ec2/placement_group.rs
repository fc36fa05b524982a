//! Placement groups.

use super::describe::describe_among;
use super::instance::State;
use super::prelude::*;

pub static PLACEMENT_GROUP: Kind = Kind {
    name: "placement_group",
    prefix: "pg",
    tag_type: "placement-group",
    stem: "PlacementGroup",
    describe: "DescribePlacementGroups",
    set: "placementGroupSet",
    id_field: "groupId",
    id_param: "GroupId",
    not_found_code: "InvalidPlacementGroup.Unknown",
    noun: "placement group",
    page: None,
    delete: Some(|it| ("DeletePlacementGroup", json!({"GroupName": it.detail["groupName"]}))),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&PLACEMENT_GROUP],
    writes: &[
        write("CreatePlacementGroup", Create(&PLACEMENT_GROUP, "placementGroup.groupId"), &[]),
        write("DeletePlacementGroup", Delete, &["GroupName"]),
    ],
    actions: &[("CreatePlacementGroup", create), ("DeletePlacementGroup", delete), ("DescribePlacementGroups", list)],
};

#[derive(Clone)]
struct Group {
    name: String,
    strategy: String,
    partitions: Option<i64>,
    spread_level: Option<String>,
}

impl Record for Group {
    const KIND: &'static Kind = &PLACEMENT_GROUP;

    /// Indexes it by name.
    fn parent(&self) -> Option<&str> {
        Some(&self.name)
    }
}

impl Described for Group {
    const PARENT_FILTER: &'static str = "group-name";
    const FILTERS: Filters = &[("group-name", "groupName"), ("state", "state"), ("strategy", "strategy")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "groupId": id, "groupName": self.name, "groupArn": region.arn(&PLACEMENT_GROUP, &self.name), "state": "available",
            "strategy": self.strategy, "partitionCount": self.partitions, "spreadLevel": self.spread_level,
        })
    }
}

fn by_name(region: &Region, name: &str) -> Outcome<String> {
    Group::table(region).ids_inside(name).pop().ok_or_else(|| PLACEMENT_GROUP.not_found(name))
}

/// An instance's place in a group.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub group: String,
    pub name: String,
    pub partition: Option<i64>,
}

pub(super) fn of_launch(region: &Region, params: &Params) -> Outcome<Option<Placement>> {
    let id = match (params.required("Placement.GroupId"), params.required("Placement.GroupName")) {
        (Ok(id), _) => id.to_owned(),
        (_, Ok(name)) => by_name(region, name)?,
        _ => return Ok(None),
    };
    let group = Group::table(region).get(&id)?;
    let partition = match (params.number("Placement.PartitionNumber")?, group.partitions) {
        (None, partitions) => partitions.and(Some(1)),
        (Some(number), Some(count)) if (1..=count).contains(&number) => Some(number),
        (Some(number), _) => {
            return invalid(format!("The placement group '{}' has no partition {number}.", group.name));
        }
    };
    Ok(Some(Placement { group: id, name: group.name.clone(), partition }))
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (name, strategy) = (params.required("GroupName")?, params.required("Strategy")?);
    let partitions = match (strategy, params.number("PartitionCount")?) {
        ("partition", count @ (None | Some(1..=7))) => count.or(Some(2)),
        ("cluster" | "spread", None) => None,
        ("partition" | "cluster" | "spread", _) => {
            return invalid("A partition count is from 1 to 7, and only for the partition strategy.");
        }
        _ => return invalid(format!("Value ({strategy}) for parameter strategy is invalid.")),
    };
    if by_name(region, name).is_ok() {
        return refuse("InvalidPlacementGroup.Duplicate", format!("The placement group '{name}' already exists."));
    }
    let spread_level = (strategy == "spread").then(|| params.get("SpreadLevel").unwrap_or("rack").into());
    let id = region.new_tagged(&PLACEMENT_GROUP, params);
    region.table_mut().insert(&id, Group { name: name.into(), strategy: strategy.into(), partitions, spread_level });
    Ok(json!({"placementGroup": region.show::<Group>(&id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let name = params.required("GroupName")?;
    let id = by_name(region, name)?;
    let members = region.instances.iter().filter(|(_, own)| own.state != State::Terminated);
    if members.filter_map(|(_, own)| own.placement.as_ref()).any(|own| own.group == id) {
        return refuse(
            "InvalidPlacementGroup.InUse",
            format!("The placement group '{name}' is in use and may not be deleted."),
        );
    }
    region.remove(Region::table_mut::<Group>, &id);
    done()
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let mut ids = params.owned_list("GroupId");
    for name in params.list("GroupName") {
        ids.push(by_name(region, name)?);
    }
    describe_among::<Group>(region, params, ids, None)
}
