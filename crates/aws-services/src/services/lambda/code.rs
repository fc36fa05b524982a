//! The code of functions and layers. Only its size and hash are kept.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::*;

/// An archive that holds one empty file.
pub const SMALLEST_ZIP: &str = "UEsDBBQAAAAAAAAAIQAAAAAAAAAAAAAAAAABAAAAYVBLAQIUAxQAAAAAAAAAIQAAAAAAAA\
    AAAAAAAAABAAAAAAAAAAAAAACAAQAAAABhUEsFBgAAAAABAAEALwAAAB8AAAAAAA==";
const LARGEST_UPLOAD: usize = 50 * 1024 * 1024;

/// The size, hash and location of the archive that is given inline or in a bucket.
pub fn archive(scene: &mut Scene, source: &Value) -> Outcome {
    let is_inline = !source["ZipFile"].is_null();
    let encoded = if is_inline { source["ZipFile"].clone() } else { download(scene, source)? };
    let bytes = BASE64_STANDARD.decode(encoded.as_str().unwrap_or_default()).unwrap_or_default();
    if is_inline && bytes.len() > LARGEST_UPLOAD {
        return refuse(
            "RequestEntityTooLargeException",
            format!("Zipped size must be smaller than {LARGEST_UPLOAD} bytes"),
        );
    }
    match bytes[..] {
        [b'P', b'K', 3, 4, ..] => {}
        [b'P', b'K', 5, 6, ..] => return invalid("Uploaded file must be a non-empty zip"),
        _ => return invalid("Could not unzip uploaded file. Please check your file, then try to upload again."),
    }
    let hash = Sha256::digest(&bytes);
    let location = format!("https://code.lambda.invalid/{}", hex::encode(hash));
    Ok(json!({"CodeSize": bytes.len(), "CodeSha256": BASE64_STANDARD.encode(hash), "Location": location}))
}

fn download(scene: &mut Scene, source: &Value) -> Outcome {
    if source["S3Bucket"].is_null() || source["S3Key"].is_null() {
        return invalid("Please provide a source for function code.");
    }
    let object = json!({"Bucket": source["S3Bucket"], "Key": source["S3Key"], "VersionId": source["S3ObjectVersion"]});
    scene.call("s3:GetObject", &object).map(|mut object| object["Body"].take()).or_else(|error| {
        invalid(format!(
            "Error occurred while GetObject. S3 Error Code: {}. S3 Error Message: {}",
            error.code, error.message
        ))
    })
}

pub fn install(scene: &mut Scene, function: &mut Record, source: &Value) -> Outcome<()> {
    let (mut installed, mut code) = match (function.text("PackageType"), source["ImageUri"].as_str()) {
        ("Image", None) => return invalid("Please provide ImageUri when updating a function with packageType Image."),
        // Nothing can push to the embedded registry, so the image is taken on trust.
        ("Image", Some(image)) => {
            let (digest, repository) =
                (hex::encode(Sha256::digest(image)), image.split([':', '@']).next().unwrap_or(image));
            let resolved = format!("{repository}@sha256:{digest}");
            let code = json!({"RepositoryType": "ECR", "ImageUri": image, "ResolvedImageUri": resolved});
            (json!({"CodeSize": 0, "CodeSha256": digest}), code)
        }
        (_, Some(_)) => return invalid("Please don't provide ImageUri when updating a function with packageType Zip."),
        (_, None) => {
            let archive = archive(scene, source)?;
            let code = json!({"RepositoryType": "S3", "Location": archive["Location"]});
            (archive, code)
        }
    };
    code["SourceKMSKeyArn"] = source["SourceKMSKeyArn"].clone();
    installed["Code"] = code;
    function.set(installed);
    Ok(())
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut function = configuration::idle(scene, input)?;
    install(scene, &mut function, input)?;
    if !input["Architectures"].is_null() {
        function.fields["Architectures"] = input["Architectures"].clone();
    }
    if input["DryRun"] == true {
        return Ok(function.fields);
    }
    let reply = configuration::store_update(scene, function);
    match input["Publish"] == true {
        true => Ok(version::publish(scene.named_mut(&function::KIND, input)?, &Value::Null)),
        false => Ok(reply),
    }
}
