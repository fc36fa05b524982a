//! A kind of resource: something that has an identity of its own, and can be left behind.

use serde_json::{Value, json};

use super::{Batch, Chooser, Id, Naming, Offspring, Part, Place, Refusal, Target};
use crate::path;
use crate::store::Rules;

pub struct Kind {
    /// Terraform's type without `aws_`.
    pub name: &'static str,
    /// Those of its service's `other_types` that are also one of this kind.
    pub variants: &'static [&'static str],
    /// The id of its service in botocore.
    pub service: &'static str,
    pub scope: Scope,
    pub id: Id,
    pub create: Create,
    pub read: Read,
    pub list: List,
    pub tags: Option<Tags>,
    /// The other writes that change it, or create another kind in it. A run must own it to send one.
    pub changes: &'static [&'static str],
    /// The other reads that are about one resource. While it is hidden, they do not find it either.
    pub lookups: &'static [&'static str],
    pub parts: &'static [Part],
    /// Its action is one of `changes`.
    pub batch: Option<Batch>,
    /// Where its description has the other regions that hold a copy of it. A copy has its id but not its tags, lists
    /// it in turn, and counts as a part of it.
    pub copies_at: Option<&'static str>,
    /// What its description refers to, which the sweep deletes after it.
    pub uses: &'static [Use],
    /// What depends on it or goes with it. If one is someone else's, it is not deleted.
    pub users: &'static [Users],
    /// Whether AWS made this one itself, as a piece of what it uses. It is given both descriptions.
    pub is_piece_of: fn(&Value, &Value) -> bool,
    pub offspring: &'static [Offspring],
    pub delete: Delete,
    /// From its description.
    pub standing: fn(&Value) -> Standing,
    /// What AWS may make for it unasked, and leaves when it goes.
    pub by_products: &'static [ByProduct],
    /// Lists of what one of its changes or its delete may leave: a final snapshot, or itself under a new name.
    pub later_products: &'static [&'static [ByProduct]],
    /// It only reads what it uses. So if it cannot be listed, as on most emulators, that may still be deleted.
    pub only_watches: bool,
    /// About what the smallest one costs while idle, in us-east-1.
    pub monthly_usd: f64,
    pub example: Example,
    pub embedded: Rules,
}

impl Kind {
    /// What a kind need not say.
    pub const PLAIN: Self = Self {
        name: "",
        variants: &[],
        service: "",
        scope: Scope::Region,
        id: Id::NAME,
        create: Create::PLAIN,
        read: Read::PLAIN,
        list: List::PLAIN,
        tags: None,
        changes: &[],
        lookups: &[],
        parts: &[],
        batch: None,
        copies_at: None,
        uses: &[],
        users: &[],
        is_piece_of: |_, _| false,
        offspring: &[],
        delete: Delete::PLAIN,
        standing: |_| Standing::Alive,
        by_products: &[],
        later_products: &[],
        only_watches: false,
        monthly_usd: 0.0,
        example: Example { needs: &[], input: |_| Value::Null },
        embedded: Rules::PLAIN,
    };

    /// One of its actions, as the service and the bare name.
    pub fn qualified(&self, action: &'static str) -> (&'static str, &'static str) {
        action.split_once(':').unwrap_or((self.service, action))
    }

    /// What tells a resource from all others. A role, a queue and a bucket may all be called `app`.
    pub fn key(&self, id: &str, region: &str) -> String {
        format!("{}:{}:{id}", self.name, if self.scope == Scope::Region { region } else { "" })
    }

    /// Where a create's input has its tags, if it takes any.
    pub fn tags_on_create(&self) -> Option<&'static str> {
        self.tags.as_ref().map(|tags| tags.on_create).filter(|at| !at.is_empty())
    }

    /// What it can only be listed within, outermost first.
    pub fn listed_within(&'static self) -> Vec<&'static Within> {
        let Some(within) = &self.list.within else { return Vec::new() };
        let holder =
            crate::services::kinds().find(|own| own.service == self.service && own.list.action == within.action);
        holder.map(Self::listed_within).into_iter().flatten().chain([within]).collect()
    }

    /// The id of what a create made.
    pub fn id_made(&self, input: &Value, reply: &Value, place: &Place) -> Option<String> {
        match self.id.chosen_by {
            Chooser::Caller => self.id.first_in(input, place),
            Chooser::Cloud => self.id.first_in(path::values(reply, self.create.made_at).first()?, place),
        }
    }

    /// Every action that it declares, with what that does to it.
    pub fn actions(&'static self) -> Vec<(&'static str, Role)> {
        let mut all = vec![(self.read.action, Role::Read), (self.list.action, Role::List)];
        let mut add = |actions: &[&'static str], role| all.extend(actions.iter().map(|action| (*action, role)));
        add(self.create.actions, Role::Create);
        add(self.delete.actions, Role::Delete);
        if let Some(tags) = &self.tags {
            add(&[tags.add.0], Role::AddTags);
            add(&[tags.remove.0], Role::RemoveTags);
            add(tags.list.as_slice(), Role::ListTags);
            add(tags.replace.map(|(action, _)| action).as_slice(), Role::ReplaceTags);
            add(tags.clear.as_slice(), Role::ClearTags);
        }
        for part in self.parts {
            add(&[part.put], Role::Put(part));
            add(part.get.as_slice(), Role::Get(part));
            add(part.list.map(|(action, _)| action).as_slice(), Role::ListParts(part));
            add(part.remove.as_slice(), Role::Remove(part));
        }
        add(self.changes, Role::Change);
        add(self.lookups, Role::Lookup);
        all
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What an action does to a kind.
#[derive(Clone, Copy)]
pub enum Role {
    Create,
    Read,
    List,
    Lookup,
    Change,
    Delete,
    ListTags,
    AddTags,
    RemoveTags,
    ReplaceTags,
    ClearTags,
    Put(&'static Part),
    Get(&'static Part),
    ListParts(&'static Part),
    Remove(&'static Part),
}

impl Role {
    pub fn creates(self) -> bool {
        matches!(self, Self::Create)
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::List | Self::Lookup | Self::ListTags | Self::Get(_) | Self::ListParts(_))
    }
}

/// Within what an id is unique.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Region,
    Account,
    /// Unique among all accounts, though each lives in a region: a bucket.
    Partition,
}

pub struct Create {
    pub actions: &'static [&'static str],
    /// Where the reply describes what was made.
    pub made_at: &'static str,
    /// What this input does if the id is taken.
    pub repeat: fn(&Value, &Place) -> Repeat,
    /// The member that holds a client token, where the API model does not mark it.
    pub token: Option<&'static str>,
    /// Makes an input fit for tags, once the name is known to be free.
    pub as_new: fn(&mut Value),
    pub replica: Option<Replica>,
    /// What the input names that the new resource will change. A run must own it.
    pub acts_on: &'static [Use],
    /// For a version: the others under its name, asked with the create's input as the description. Whoever follows
    /// the latest would get the new one, so they must all be the run's.
    pub siblings: Option<Users>,
}

/// One of the kind's `changes` that also makes another of the kind, with tags of its own, in another region.
pub struct Replica {
    pub action: &'static str,
    /// Where its input has that region.
    pub region_at: &'static str,
    /// Where its reply describes what was made.
    pub made_at: &'static str,
}

impl Create {
    pub const PLAIN: Self = Self {
        actions: &[],
        made_at: "",
        repeat: |_, _| Repeat::Twin,
        token: None,
        as_new: |_| (),
        replica: None,
        acts_on: &[],
        siblings: None,
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeat {
    /// The cloud chooses the id, so there are two.
    Twin,
    Conflict(Refusal),
    /// It answers with the one that is there.
    Adopts,
    /// It changes the one that is there, and ignores its own tags.
    Overwrites,
}

pub struct Read {
    pub action: &'static str,
    /// Unless given, the id's own members.
    pub input: Option<fn(&Target) -> Value>,
    /// Where the reply has the description. If that is a list, the item with the id counts, on whichever page.
    pub at: &'static str,
    /// What calls about one that does not exist get.
    pub missing: Refusal,
    /// Other codes of the read that mean the same.
    pub also_missing: &'static [&'static str],
    /// Codes of the read that mean that it exists, but in another account or region.
    pub elsewhere: &'static [&'static str],
}

impl Read {
    pub const PLAIN: Self = Self {
        action: "",
        input: None,
        at: "",
        missing: Refusal { code: "ResourceNotFoundException", message: "{id} does not exist." },
        also_missing: &[],
        elsewhere: &[],
    };
}

pub struct List {
    pub action: &'static str,
    /// What makes it list all that a run can have made, and as little else as it can.
    pub input: fn(&Place) -> Value,
    /// The input of a second listing, for what only some regions have.
    pub also: fn(&Place) -> Option<Value>,
    /// Where the reply has the items. Each must name its resource.
    pub at: &'static str,
    /// Whether an item may be a run's. What AWS itself keeps, or what is in another region, is not.
    pub keeps: fn(&Value, &Place) -> bool,
    /// For a kind that can only be listed within something else.
    pub within: Option<Within>,
    /// A member that the list requires, and each value that it must be asked with.
    pub for_each: Option<(&'static str, &'static [&'static str])>,
    /// For items that name their resource only together with the list's input: the member that each stands for.
    pub item_is: Option<&'static str>,
}

impl List {
    pub const PLAIN: Self = Self {
        action: "",
        input: |_| json!({}),
        also: |_| None,
        at: "",
        keeps: |_, _| true,
        within: None,
        for_each: None,
        item_is: None,
    };

    /// An item of the reply to `input`, as something that names its resource.
    pub fn completed(&self, input: &Value, item: &Value) -> Value {
        self.item_is.map_or_else(|| item.clone(), |member| path::merged(input.clone(), &json!({member: item})))
    }

    /// The inputs that together list what this one stands for.
    pub fn spread(&self, input: Value) -> Vec<Value> {
        let Some((member, values)) = self.for_each else { return vec![input] };
        values.iter().map(|value| path::merged(input.clone(), &json!({member: value}))).collect()
    }
}

/// Each text at `at` in the reply to `action` goes into the list's input as `member`.
pub struct Within {
    pub action: &'static str,
    pub at: &'static str,
    pub member: &'static str,
}

/// Whether tags are a map or a list of pairs is read from the API model.
pub struct Tags {
    /// Where a create's input has them. If that is empty, they can only be added afterwards.
    pub on_create: &'static str,
    /// The read that gives them, unless the kind's own does.
    pub list: Option<&'static str>,
    /// Where that reply has them, or else the description.
    pub at: &'static str,
    /// The action, and where its input has the tags.
    pub add: (&'static str, &'static str),
    /// The action, and where its input has the keys.
    pub remove: (&'static str, &'static str),
    /// An action that replaces the whole set if its input has one, and where that is.
    pub replace: Option<(&'static str, &'static str)>,
    /// An action that removes them all.
    pub clear: Option<&'static str>,
    /// The code with which `list` says that there are none.
    pub none: Option<&'static str>,
    /// Whether a description is of one so busy that `list` may refuse, even by saying that it does not exist.
    pub are_withheld: fn(&Value) -> bool,
    /// Whether AWS copies them from a source, so that someone else's copy may carry a run's.
    pub are_inherited: bool,
    /// The members by which `list` names the resource. Unless given, the id's own.
    pub input: Option<fn(&Target) -> Value>,
    /// The members that each tag has besides its key and value, from the resource's id.
    pub each: Option<fn(&str) -> Value>,
}

impl Tags {
    pub const USUAL: Self = Self {
        on_create: "Tags",
        list: Some("ListTagsForResource"),
        at: "Tags",
        add: ("TagResource", "Tags"),
        remove: ("UntagResource", "TagKeys"),
        replace: None,
        clear: None,
        none: None,
        are_withheld: |_| false,
        are_inherited: false,
        input: None,
        each: None,
    };

    /// A map of tags, as a call about this resource takes them.
    pub fn written(&self, id: &str, tags: Value) -> Value {
        let Some(each) = self.each else { return tags };
        let pairs = tags.as_object().into_iter().flatten();
        pairs.map(|(key, value)| path::merged(each(id), &json!({"Key": key, "Value": value}))).collect()
    }
}

pub struct Use {
    /// A kind's name, of any service.
    pub kind: &'static str,
    pub named: Naming,
}

pub struct Users {
    pub kind: &'static str,
    pub action: &'static str,
    /// Null for one that can have no such users.
    pub input: fn(&Target) -> Value,
    /// Where the reply has items that name them.
    pub at: &'static str,
}

pub struct Delete {
    /// The sweep sends the first.
    pub actions: &'static [&'static str],
    /// The sweep's input. Unless given, the id's own members.
    pub input: Option<fn(&Target) -> Value>,
    /// Whether this input deletes the resource, and not only a version of it.
    pub is_whole: fn(&Value) -> bool,
    /// What the sweep must remove or switch off before.
    pub first: &'static [Clear],
    /// Codes with which a list of `first` says that it does not apply to this one.
    pub nothing_first: &'static [&'static str],
    /// Why the sweep never deletes one, even if the run has made it.
    pub spared: Option<&'static str>,
}

impl Delete {
    pub const PLAIN: Self =
        Self { actions: &[], input: None, is_whole: |_| true, first: &[], nothing_first: &[], spared: None };
}

/// Sends `list` with the id's own members, and for each page of the reply `remove` with each of the inputs.
/// If `list` gets the code of the kind's `missing`, there is nothing to remove.
pub struct Clear {
    pub list: &'static str,
    pub remove: &'static str,
    pub inputs: fn(&Target, &Value) -> Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Alive,
    Deleting,
    /// Deleted, but within a recovery window. It costs nothing.
    Scheduled {
        holds_name: bool,
    },
    /// Still shown, but nothing is left of it.
    Gone,
}

pub struct ByProduct {
    pub kind: &'static str,
    /// Its id, from the input of the call that leads to it.
    pub id: fn(&Value) -> Option<String>,
}

/// The smallest create that AWS would accept. The tests make, kill and sweep one of every kind from it.
pub struct Example {
    /// The kinds that must exist first, or [`NETWORK`] or [`CERTIFICATE`].
    pub needs: &'static [&'static str],
    pub input: fn(&Given) -> Value,
}

/// Stands for a `vpc` with a `security_group` and a `subnet` in each of two zones. All examples share it.
pub const NETWORK: &str = "network";
/// Stands for a certificate that ACM shows as issued, which one that was only requested is not.
pub const CERTIFICATE: &str = "certificate";

pub struct Given {
    /// Lower-case letters, digits and dashes.
    pub name: String,
    pub place: Place,
    /// The kind, id and ARN of each thing that it needs.
    pub made: Vec<(&'static str, String, String)>,
}

impl Given {
    /// Finds or makes the [`NETWORK`]. `ec2` makes a call, in wire names.
    pub fn add_network(&mut self, mut ec2: impl FnMut(&str, Value) -> Value) {
        let mut ids = |action: &str, input, at| path::texts(&ec2(action, input), at);
        let filter = |name, value: &str| json!({"Filter": [{"Name": name, "Value": [value]}]});
        let range = "10.77.0.0/16";
        let mut vpc = ids("DescribeVpcs", filter("cidr", range), "vpcSet.vpcId").concat();
        if vpc.is_empty() {
            vpc = ids("CreateVpc", json!({"CidrBlock": range}), "vpc.vpcId").concat();
            for (zone, range) in [("a", "10.77.0.0/20"), ("b", "10.77.16.0/20")] {
                let zone = format!("{}{zone}", self.place.region);
                ids("CreateSubnet", json!({"VpcId": vpc, "CidrBlock": range, "AvailabilityZone": zone}), "");
            }
        }
        let subnets = ids("DescribeSubnets", filter("vpc-id", &vpc), "subnetSet.subnetId");
        let groups = ids("DescribeSecurityGroups", filter("vpc-id", &vpc), "securityGroupInfo.groupId");
        for (kind, ids) in [("vpc", vec![vpc]), ("subnet", subnets), ("security_group", groups)] {
            self.made.extend(ids.into_iter().map(|id| (kind, id, String::new())));
        }
    }

    pub fn ids(&self, kind: &str) -> Vec<&str> {
        self.made.iter().filter(|(own, ..)| *own == kind).map(|(_, id, _)| id.as_str()).collect()
    }

    pub fn id(&self, kind: &str) -> &str {
        self.made.iter().find(|(own, ..)| *own == kind).map_or("", |(_, id, _)| id)
    }

    pub fn arn(&self, kind: &str) -> &str {
        self.made.iter().find(|(own, ..)| *own == kind).map_or("", |(.., arn)| arn)
    }
}
