//! Launching instances: from an image, perhaps through a template, with their interfaces and volumes.

use indexmap::IndexMap;

use super::instance::{self, INSTANCE, Instance, State};
use super::interface::{self, Draft};
use super::prelude::*;
use super::stock::Image;
use super::volume::{Disk, Volume};
use super::{default_vpc, image, instance_type, key_pair, launch_template, placement_group};

pub static FAMILY: Family = Family {
    kinds: &[],
    writes: &[write(
        "RunInstances",
        Create(&INSTANCE, "instancesSet.instanceId"),
        &["NetworkInterface.NetworkInterfaceId"],
    )],
    actions: &[("RunInstances", run)],
};

const MOST_AT_ONCE: i64 = 100;

/// An interface of a launch that has passed every check.
#[expect(clippy::large_enum_variant, reason = "a launch has only a few")]
enum Port {
    New(Draft),
    Existing(String),
}

fn run(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["InstanceMarketOptions"])?;
    let params = launch_template::applied(region, params)?;
    let least = params.number("MinCount")?.unwrap_or(1);
    let count = params.number("MaxCount")?.unwrap_or(least);
    if !(1..=count).contains(&least) {
        return invalid("minCount must be greater than 0, and at most maxCount");
    }
    if count > MOST_AT_ONCE {
        return Err(ApiError::not_modelled(format!("launching more than {MOST_AT_ONCE} instances in one call")));
    }
    let ids = if count == 1 && params.groups("NetworkInterface").len() <= 1 {
        vec![launch(region, &params)?]
    } else {
        // A later interface can be refused after an earlier one is made.
        let mut trial = region.clone();
        let ids = (0..count).map(|_| launch(&mut trial, &params)).collect::<Outcome<Vec<_>>>()?;
        *region = trial;
        ids
    };
    Ok(instance::reservation(region, ids.iter().map(|id| region.show::<Instance>(id)).collect()))
}

fn checked_image(region: &Region, params: &Params) -> Outcome<&'static Image> {
    let (image, named) = (image::find(region, params.required("ImageId")?)?, params.get("InstanceType"));
    if let Some(name) = named.filter(|name| !instance_type::exists(name)) {
        return invalid(format!("Invalid value '{name}' for InstanceType."));
    }
    match (image, named.map(instance_type::architecture)) {
        (Some(Image { architecture, .. }), Some(own)) if own != *architecture => invalid(format!(
            "The architecture '{own}' of the specified instance type does not match the architecture '{architecture}' \
             of the specified AMI. Specify an instance type and an AMI that have matching architectures, and try again."
        )),
        _ => Ok(image.unwrap_or(image::plain())),
    }
}

/// Returns it with its subnet.
fn port(region: &Region, params: &Params, asked: &Params) -> Outcome<(Port, String)> {
    if let Ok(id) = asked.required("NetworkInterfaceId") {
        let interface = region.interfaces.get(id)?;
        if interface.attachment.is_some() {
            return refuse("InvalidNetworkInterface.InUse", format!("Interface: [{id}] in use."));
        }
        return Ok((Port::Existing(id.into()), interface.subnet.clone()));
    }
    let (names, zone) = (params.list("SecurityGroup"), params.required("Placement.AvailabilityZone").ok());
    let subnet = match asked.required("SubnetId").or(params.required("SubnetId")) {
        Ok(_) if !names.is_empty() => {
            let message = "The parameter groupName cannot be used with the parameter subnet";
            return refuse("InvalidParameterCombination", message);
        }
        Ok(subnet) => subnet.to_owned(),
        Err(_) => default_vpc::subnet(region, zone)?,
    };
    let own_zone = &region.subnets.get(&subnet)?.zone;
    if let Some(zone) = zone.filter(|zone| zone != own_zone) {
        return invalid(format!(
            "Value ({zone}) for parameter availabilityZone is invalid. Subnet '{subnet}' is in the availability zone {own_zone}"
        ));
    }
    let mut groups = [params, asked].map(|from| from.owned_list("SecurityGroupId")).concat();
    for name in names {
        groups.push(default_vpc::group_named(region, name)?);
    }
    let ip = asked.get("PrivateIpAddress").or(params.get("PrivateIpAddress"));
    Ok((Port::New(Draft::as_asked(region, &subnet, groups, asked, ip)?), subnet))
}

fn connect(region: &mut Region, instance: &str, port: Port, asked: &Params, device: i64, params: &Params) -> String {
    let (id, is_new) = match port {
        Port::New(draft) => (draft.make(region, asked.get("Description").unwrap_or_default(), params), true),
        Port::Existing(id) => (id, false),
    };
    interface::plug(region, &id, instance, device);
    let goes_with_instance = is_new && asked.flag("DeleteOnTermination").unwrap_or(true);
    region
        .interfaces
        .update(&id, |own| own.attachment.iter_mut().for_each(|own| own.goes_with_instance = goes_with_instance));
    id
}

/// By device, each with whether it goes with the instance.
fn volumes(region: &Region, params: &Params, image: &Image, zone: &str) -> Outcome<Vec<(String, Volume, bool)>> {
    let root = image.root();
    let mut mappings = IndexMap::from([(root.device.to_owned(), Params::default())]);
    for mapping in params.groups("BlockDeviceMapping").iter().filter(|own| !own.under("Ebs").is_empty()) {
        mappings.insert(mapping.required("DeviceName")?.into(), mapping.under("Ebs"));
    }
    let draft = |(device, asked): (String, Params)| {
        asked.without(&["SnapshotId"])?;
        let is_root = device == root.device;
        let size = match asked.number("VolumeSize")? {
            Some(size) if is_root && size < root.size => {
                let message =
                    format!("Volume of size {size}GB is smaller than snapshot, expect size >= {}GB", root.size);
                return refuse("InvalidBlockDeviceMapping", message);
            }
            Some(size) => size,
            None if is_root => root.size,
            None => return refuse("MissingParameter", "The request must contain the parameter size or snapshotId"),
        };
        let disk = Disk::new(&asked, size, if is_root { root.volume_type } else { "gp2" })?;
        Ok((device, Volume::new(region, zone, disk, &asked)?, asked.flag("DeleteOnTermination").unwrap_or(true)))
    };
    mappings.into_iter().map(draft).collect()
}

fn launch(region: &mut Region, params: &Params) -> Outcome<String> {
    let image = checked_image(region, params)?;
    launch_template::check_user_data(params.get("UserData"))?;
    if let Ok(name) = params.required("KeyName") {
        key_pair::by_name(region, name)?;
    }
    let placement = placement_group::of_launch(region, params)?;
    let mut interfaces = params.groups("NetworkInterface");
    interfaces.sort_by_key(|own| own.number("DeviceIndex").ok().flatten());
    let first = interfaces.first().cloned().unwrap_or_default();
    let (primary, subnet) = port(region, params, &first)?;
    let subnet = region.subnets[subnet].clone();
    let volumes = volumes(region, params, image, &subnet.zone)?;

    let id = region.new_tagged(&INSTANCE, params);
    let is_alone_and_new = interfaces.len() <= 1 && matches!(primary, Port::New(_));
    let wants_public_ip = first.flag("AssociatePublicIpAddress").unwrap_or(is_alone_and_new && subnet.maps_public_ip());
    let interface = connect(region, &id, primary, &first, 0, params);
    for (device, asked) in (1..).zip(interfaces.iter().skip(1)) {
        let (port, other) = port(region, params, asked)?;
        if region.subnets[other].vpc != subnet.vpc {
            return invalid("All network interfaces of an instance must belong to the same VPC.");
        }
        connect(region, &id, port, asked, asked.number("DeviceIndex")?.unwrap_or(device), params);
    }
    let instance = Instance {
        vpc: subnet.vpc,
        zone: subnet.zone,
        interface,
        volumes: Vec::new(),
        image,
        placement,
        wants_public_ip,
        state: State::Pending,
        launched: region.date(),
        request: params.clone(),
    };
    region.instances.insert(&id, instance);
    for (device, volume, goes_with_instance) in volumes {
        volume.launch(region, &id, &device, goes_with_instance, params);
    }
    instance::boot(region, &id);
    Ok(id)
}
