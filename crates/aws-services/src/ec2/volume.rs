//! EBS volumes and their attachments.

use super::instance::State as InstanceState;
use super::prelude::*;
use super::{catalog, describe::filtered};

pub static VOLUME: Kind = Kind {
    name: "ebs_volume",
    prefix: "vol",
    tag_type: "volume",
    stem: "Volume",
    describe: "DescribeVolumes",
    set: "volumeSet",
    id_field: "volumeId",
    id_param: "VolumeId",
    id_filter: "volume-id",
    not_found_code: "InvalidVolume.NotFound",
    noun: "volume",
    page: Some((5, 500)),
    users: &[("instance", "block-device-mapping.volume-id")],
    disturbs: &["instance"],
    whole: |volume| {
        let goes_with_it = texts(volume, "attachmentSet.deleteOnTermination") == ["true"];
        text(volume, "attachmentSet.instanceId").filter(|_| goes_with_it)
    },
    monthly_usd: 0.64,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&VOLUME],
    writes: &[
        write("CreateVolume", Create(&VOLUME, "volumeId"), &[]),
        write("ModifyVolume", Change, &["VolumeId"]),
        write("AttachVolume", add("attachmentSet", &[("instanceId", "InstanceId")]), &["VolumeId", "InstanceId"]),
        write("DetachVolume", Change, &["VolumeId"]),
        write("DeleteVolume", Delete, &["VolumeId"]),
    ],
    actions: &[
        ("CreateVolume", create),
        ("ModifyVolume", modify),
        ("AttachVolume", attach),
        ("DetachVolume", detach),
        ("DeleteVolume", delete),
        ("DescribeVolumes", describe::<Volume>),
        ("DescribeVolumesModifications", modifications),
    ],
};

/// Each type with its least and greatest size in GiB.
const TYPES: [(&str, i64, i64); 7] = [
    ("gp2", 1, 16_384),
    ("gp3", 1, 65_536),
    ("io1", 4, 16_384),
    ("io2", 4, 65_536),
    ("st1", 125, 16_384),
    ("sc1", 125, 16_384),
    ("standard", 1, 1024),
];

/// A size, type and speed that go together.
#[derive(Clone, Debug)]
pub(super) struct Disk {
    pub size: i64,
    volume_type: &'static str,
    iops: Option<i64>,
    throughput: Option<i64>,
}

impl Disk {
    pub fn new(params: &Params, size: i64, usual_type: &str) -> Outcome<Self> {
        let named = params.get("VolumeType").unwrap_or(usual_type);
        let Some((volume_type, least, most)) = TYPES.into_iter().find(|(known, ..)| *known == named) else {
            return refuse("UnknownVolumeType", format!("Unsupported volume type '{named}' for volume creation."));
        };
        if !(least..=most).contains(&size) {
            let (fault, bound, limit) =
                if size < least { ("small", "minimum", least) } else { ("large", "maximum", most) };
            return invalid(format!("Volume of {size}GiB is too {fault}; {bound} is {limit}GiB."));
        }
        let mismatch = |message: String| refuse("InvalidParameterCombination", message);
        let iops = match (volume_type, params.number("Iops")?) {
            ("gp3", None) => Some(3000),
            ("gp2", None) => Some((size * 3).clamp(100, 16_000)),
            ("io1" | "io2", None) => {
                return mismatch(format!("The parameter iops must be specified for {named} volumes."));
            }
            ("gp3" | "io1" | "io2", iops) | (_, iops @ None) => iops,
            _ => return mismatch(format!("The parameter iops is not supported for {named} volumes.")),
        };
        let throughput = match (volume_type, params.number("Throughput")?) {
            ("gp3", throughput) => throughput.or(Some(125)),
            (_, None) => None,
            _ => return mismatch(format!("The throughput parameter is not supported for {named} volumes.")),
        };
        Ok(Self { size, volume_type, iops, throughput })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Volume {
    zone: String,
    disk: Disk,
    key: Option<String>,
    is_shared: bool,
    /// `creating` or `deleting`. At other times its attachments decide.
    passing_state: Option<&'static str>,
    /// The state of its last modification.
    modification: Option<&'static str>,
    created: String,
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug)]
pub(super) struct Attachment {
    pub instance: String,
    pub device: String,
    pub goes_with_instance: bool,
    state: &'static str,
    since: String,
}

impl Attachment {
    pub fn show(&self, volume: &str) -> Value {
        json!({"volumeId": volume, "status": self.state, "attachTime": self.since, "deleteOnTermination": self.goes_with_instance})
    }

    fn show_fully(&self, volume: &str) -> Value {
        crate::path::merged(self.show(volume), &json!({"instanceId": self.instance, "device": self.device}))
    }
}

impl Volume {
    pub fn new(region: &Region, zone: &str, disk: Disk, params: &Params) -> Outcome<Self> {
        params.without(&["SnapshotId", "OutpostArn"])?;
        let key = match (params.flag("Encrypted"), params.required("KmsKeyId")) {
            (Some(true), Ok(key)) => Some(key.to_owned()),
            (Some(true), Err(_)) => Some(format!(
                "arn:{}:kms:{}:{account}:alias/aws/ebs",
                region.partition(),
                region.name,
                account = region.account()
            )),
            (_, Err(_)) => None,
            (_, Ok(_)) => {
                let message = "The parameter [KmsKeyId] requires the parameter Encrypted to be set.";
                return refuse("InvalidParameterDependency", message);
            }
        };
        let is_shared = params.flag("MultiAttachEnabled") == Some(true);
        if is_shared && !disk.volume_type.starts_with("io") {
            let message =
                format!("The parameter multi-attach-enabled is not supported for {} volumes.", disk.volume_type);
            return refuse("InvalidParameterCombination", message);
        }
        let (zone, created) = (zone.into(), region.date());
        Ok(Self {
            zone,
            disk,
            key,
            is_shared,
            passing_state: None,
            modification: None,
            created,
            attachments: Vec::new(),
        })
    }

    /// Makes it as part of a launch, attached from the start.
    pub fn launch(
        mut self,
        region: &mut Region,
        instance: &str,
        device: &str,
        goes_with_instance: bool,
        params: &Params,
    ) {
        let (id, since) = (region.new_tagged(&VOLUME, params), self.created.clone());
        let (state, device) = ("attached", device.into());
        self.attachments.push(Attachment { instance: instance.into(), device, goes_with_instance, state, since });
        region.table_mut().insert(&id, self);
        region.instances.update(instance, |own| own.volumes.push(id));
    }

    fn state(&self) -> &'static str {
        self.passing_state.unwrap_or(if self.attachments.is_empty() { "available" } else { "in-use" })
    }
}

impl Record for Volume {
    const KIND: &'static Kind = &VOLUME;
}

impl Described for Volume {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("attachment.instance-id", "attachmentSet.instanceId"),
        ("attachment.device", "attachmentSet.device"),
        ("attachment.status", "attachmentSet.status"),
        ("availability-zone", "availabilityZone"),
        ("encrypted", "encrypted"),
        ("size", "size"),
        ("status", "status"),
        ("volume-type", "volumeType"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        json!({
            "volumeId": id, "size": self.disk.size, "volumeType": self.disk.volume_type, "iops": self.disk.iops,
            "throughput": self.disk.throughput, "encrypted": self.key.is_some(), "kmsKeyId": self.key, "snapshotId": "",
            "status": self.state(), "availabilityZone": self.zone, "createTime": self.created,
            "multiAttachEnabled": self.is_shared,
            "attachmentSet": Value::from_iter(self.attachments.iter().map(|own| own.show_fully(id))),
        })
    }
}

/// An instance's volumes, each with its attachment to it.
pub(super) fn of_instance<'a>(region: &'a Region, instance: &str) -> Vec<(&'a str, &'a Attachment)> {
    let ids = region.instances.find(instance).into_iter().flat_map(|own| &own.volumes);
    let attachment = |id: &str| Volume::table(region).find(id)?.attachments.iter().find(|own| own.instance == instance);
    ids.filter_map(|id| Some((id.as_str(), attachment(id)?))).collect()
}

/// Deletes the volumes that go with a terminated instance, and frees the others.
pub(super) fn release(region: &mut Region, instance: &str) {
    let held: Vec<_> =
        of_instance(region, instance).into_iter().map(|(id, own)| (id.to_owned(), own.goes_with_instance)).collect();
    for (id, goes_with_instance) in held {
        region.table_mut::<Volume>().update(&id, |volume| volume.attachments.retain(|own| own.instance != instance));
        if goes_with_instance && Volume::table(region)[&id].attachments.is_empty() {
            region.remove(Region::table_mut::<Volume>, &id);
        }
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let wanted = params.required("AvailabilityZoneId").or(params.required("AvailabilityZone"))?;
    let Some(zone) =
        catalog::zones(&region.name).into_iter().find(|own| own == wanted || catalog::zone_id(own) == wanted)
    else {
        return refuse("InvalidZone.NotFound", format!("The zone '{wanted}' does not exist."));
    };
    params.without(&["SnapshotId"])?;
    let Some(size) = params.number("Size")? else {
        return refuse("MissingParameter", "The request must contain the parameter size or snapshotId");
    };
    let volume = Volume::new(region, &zone, Disk::new(params, size, "gp2")?, params)?;
    let id = region.new_tagged(&VOLUME, params);
    region.table_mut().insert(&id, Volume { passing_state: Some("creating"), ..volume });
    region.after(Timing::VolumeCreate, &id, |region, id| {
        region.table_mut::<Volume>().update(id, |own| _ = own.passing_state.take_if(|state| *state == "creating"));
    });
    Ok(region.show::<Volume>(&id))
}

fn show_modification(id: &str, volume: &Volume) -> Option<Value> {
    let Disk { size, volume_type, iops, throughput } = &volume.disk;
    Some(json!({
        "volumeId": id, "modificationState": volume.modification?, "targetSize": size, "targetVolumeType": volume_type,
        "targetIops": iops, "targetThroughput": throughput,
    }))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VolumeId")?;
    let volume = region.table_mut::<Volume>().get_mut(id)?;
    if volume.passing_state.is_some() {
        return refuse("IncorrectState", format!("Volume {id} is in the '{}' state.", volume.state()));
    }
    if volume.modification == Some("modifying") {
        return refuse(
            "IncorrectModificationState",
            format!("Volume {id} cannot be modified in modification state MODIFYING"),
        );
    }
    let (old, mut wanted) = (&volume.disk, params.clone());
    let size = params.number("Size")?.unwrap_or(old.size);
    if size < old.size {
        return invalid("New size cannot be smaller than existing size");
    }
    if params.get("VolumeType").is_none_or(|named| named == old.volume_type) && old.volume_type != "gp2" {
        for (name, value) in [("Iops", old.iops), ("Throughput", old.throughput)] {
            value.filter(|_| params.get(name).is_none()).inspect(|value| wanted.set(name, value.to_string()));
        }
    }
    (volume.disk, volume.modification) = (Disk::new(&wanted, size, old.volume_type)?, Some("modifying"));
    let shown = show_modification(id, volume);
    region.after(Timing::VolumeModify, id, |region, id| {
        region.table_mut::<Volume>().update(id, |own| own.modification = Some("completed"));
    });
    Ok(json!({"volumeModification": shown}))
}

fn modifications(region: &mut Region, params: &Params) -> Outcome {
    let (asked, volumes) = (params.list("VolumeId"), Volume::table(region));
    for id in &asked {
        if volumes.get(id)?.modification.is_none() {
            return refuse(
                "InvalidVolumeModification.NotFound",
                format!("Modification for volume '{id}' does not exist."),
            );
        }
    }
    let wanted = volumes.iter().filter(|(id, _)| asked.is_empty() || asked.contains(&id.as_str()));
    let known = &[("volume-id", "volumeId"), ("modification-state", "modificationState")];
    Ok(
        json!({"volumeModificationSet": filtered(params, known, wanted.filter_map(|(id, own)| show_modification(id, own)))?}),
    )
}

fn attach(region: &mut Region, params: &Params) -> Outcome {
    let (id, host, device) = (params.required("VolumeId")?, params.required("InstanceId")?, params.required("Device")?);
    let (volume, instance) = (Volume::table(region).get(id)?, region.instances.get(host)?);
    if volume.passing_state.is_some() {
        return refuse("IncorrectState", format!("{id} is not 'available'."));
    }
    if !matches!(instance.state, InstanceState::Running | InstanceState::Stopped) {
        return refuse("IncorrectState", format!("Instance '{host}' is not 'running'."));
    }
    if volume.attachments.iter().any(|own| own.instance == host || !volume.is_shared) {
        return refuse("VolumeInUse", format!("{id} is already attached to an instance"));
    }
    if volume.zone != instance.zone {
        let message = format!("The volume '{id}' is not in the same availability zone as instance '{host}'");
        return refuse("InvalidVolume.ZoneMismatch", message);
    }
    if of_instance(region, host).iter().any(|(_, own)| own.device == device) {
        return invalid(format!(
            "Invalid value '{device}' for unixDevice. Attachment point {device} is already in use"
        ));
    }
    let (instance, device, since) = (host.into(), device.into(), region.date());
    let attachment = Attachment { instance, device, goes_with_instance: false, state: "attaching", since };
    let shown = attachment.show_fully(id);
    region.table_mut::<Volume>().update(id, |own| own.attachments.push(attachment));
    region.instances.update(host, |own| {
        own.volumes.retain(|earlier| earlier != id);
        own.volumes.push(id.into());
    });
    region.after(Timing::VolumeAttach, id, |region, id| {
        region.table_mut::<Volume>().update(id, |volume| {
            volume.attachments.iter_mut().filter(|own| own.state == "attaching").for_each(|own| own.state = "attached");
        });
    });
    Ok(shown)
}

fn detach(region: &mut Region, params: &Params) -> Outcome {
    let (id, host) = (params.required("VolumeId")?, params.get("InstanceId"));
    let volume = Volume::table(region).get(id)?;
    if volume.attachments.is_empty() {
        return refuse("IncorrectState", format!("Volume '{id}' is in the '{}' state.", volume.state()));
    }
    let Some(index) = volume.attachments.iter().position(|own| host.is_none_or(|host| own.instance == host)) else {
        let message = format!("The volume {id} is not attached to instance {}", host.unwrap_or_default());
        return refuse("InvalidAttachment.NotFound", message);
    };
    let Attachment { instance: host, device, .. } = &volume.attachments[index];
    let instance = region.instances.get(host)?;
    if device == instance.image.root().device && instance.state != InstanceState::Stopped {
        return refuse("IncorrectState", format!("Unable to detach root volume '{id}' from instance '{host}'"));
    }
    let attachment = &mut region.table_mut::<Volume>().get_mut(id)?.attachments[index];
    (attachment.state, attachment.goes_with_instance) = ("detaching", false);
    let shown = attachment.show_fully(id);
    region.after(Timing::VolumeDetach, id, |region, id| {
        region.table_mut::<Volume>().update(id, |volume| volume.attachments.retain(|own| own.state != "detaching"));
    });
    Ok(shown)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VolumeId")?;
    let volume = region.table_mut::<Volume>().get_mut(id)?;
    if let Some(attachment) = volume.attachments.first() {
        return refuse("VolumeInUse", format!("Volume {id} is currently attached to {}", attachment.instance));
    }
    volume.passing_state = Some("deleting");
    region.after(Timing::VolumeDelete, id, |region, id| drop(region.remove(Region::table_mut::<Volume>, id)));
    done()
}
