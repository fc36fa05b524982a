//! Machine images: the stock ones, and those that the account's settings pin by id.

use super::describe::filtered;
use super::prelude::*;
use super::stock::{IMAGES, Image};

pub static FAMILY: Family = Family { kinds: &[], writes: &[], actions: &[("DescribeImages", list)] };

/// The alias of every stock image's owner, as AWS gives it to verified providers.
const ALIAS: &str = "amazon";
/// The id in AWS's own examples.
const EXAMPLE: &str = "ami-12345678";

const FILTERS: Filters = &[
    ("name", "name"),
    ("description", "description"),
    ("image-id", "imageId"),
    ("owner-id", "imageOwnerId"),
    ("owner-alias", "imageOwnerAlias"),
    ("state", "imageState"),
    ("architecture", "architecture"),
    ("image-type", "imageType"),
    ("is-public", "isPublic"),
    ("platform", "platform"),
    ("hypervisor", "hypervisor"),
    ("ena-support", "enaSupport"),
    ("creation-date", "creationDate"),
    ("product-code", "productCodes.productCode"),
    ("virtualization-type", "virtualizationType"),
    ("root-device-type", "rootDeviceType"),
    ("root-device-name", "rootDeviceName"),
    ("block-device-mapping.volume-type", "blockDeviceMapping.ebs.volumeType"),
    ("block-device-mapping.volume-size", "blockDeviceMapping.ebs.volumeSize"),
];

fn is_pinned(region: &Region, id: &str) -> bool {
    id == EXAMPLE || region.settings().images.contains(id)
}

/// The stock image with this id, or `None` for a pinned one, of which only the id is known.
pub(super) fn find(region: &Region, id: &str) -> Outcome<Option<&'static Image>> {
    if kinds::prefix_of(id) != Some("ami") {
        return refuse("InvalidAMIID.Malformed", format!("Invalid id: \"{id}\" (expecting \"ami-...\")"));
    }
    if is_pinned(region, id) {
        return Ok(None);
    }
    match IMAGES.iter().find(|image| image.id(&region.name) == id) {
        None => refuse("InvalidAMIID.NotFound", format!("The image id '[{id}]' does not exist")),
        found => Ok(found),
    }
}

/// What stands for a pinned image.
pub(super) fn plain() -> &'static Image {
    &IMAGES[0]
}

fn show(id: &str, image: &Image) -> Value {
    let (Image { owner, name, architecture, .. }, root) = (image, image.root());
    let disk = json!({"volumeSize": root.size, "volumeType": root.volume_type, "deleteOnTermination": true, "encrypted": false});
    json!({
        "imageId": id, "name": name, "description": name, "imageOwnerId": owner, "imageOwnerAlias": ALIAS,
        "imageState": "available", "imageLocation": format!("{ALIAS}/{name}"), "isPublic": true,
        "creationDate": "2025-01-15T00:00:00.000Z", "architecture": architecture, "imageType": "machine",
        "virtualizationType": "hvm", "hypervisor": "xen", "enaSupport": true, "rootDeviceType": "ebs",
        "platform": image.is_windows().then_some("windows"),
        "platformDetails": if image.is_windows() { "Windows" } else { "Linux/UNIX" },
        "rootDeviceName": root.device, "blockDeviceMapping": [{"deviceName": root.device, "ebs": disk}],
    })
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let by_id = |id: &str| Ok((id.to_owned(), find(region, id)?.unwrap_or(plain())));
    let mut images = params.list("ImageId").into_iter().map(by_id).collect::<Outcome<Vec<_>>>()?;
    if images.is_empty() {
        images.extend(IMAGES.iter().map(|image| (image.id(&region.name), image)));
        // Nothing but its id finds a pinned image.
        let pinned = params.all("Filter.Value").filter(|id| is_pinned(region, id));
        images.extend(pinned.map(|id| (id.to_owned(), plain())));
    }
    let owners = params.list("Owner");
    images.retain(|(_, image)| owners.is_empty() || owners.contains(&image.owner) || owners.contains(&ALIAS));
    Ok(json!({"imagesSet": filtered(params, FILTERS, images.iter().map(|(id, image)| show(id, image)))?}))
}
