//! Reading the plugin protocol's messages, mainly to cut a provider's schemas down to the types that a program uses.

/// The calls that return schemas, with the fields of their replies that are maps by type name.
pub const CALLS: [(&str, &[u64]); 2] = [("/GetSchema", &[2, 3, 8, 9, 11]), ("/GetResourceIdentitySchemas", &[1])];

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

/// The next field of a Protocol Buffers message whose fields all have a length: its number and its content.
fn field<'a>(bytes: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let key = varint(bytes).filter(|key| key & 7 == 2)?;
    let length = usize::try_from(varint(bytes)?).ok()?;
    Some((key >> 3, bytes.split_off(..length)?))
}

/// The provider's settings in a `Configure` message. The rest of it differs between a plan and its apply.
pub fn settings(message: &[u8]) -> Option<&[u8]> {
    let mut rest = message.strip_prefix(&[0])?.get(4..)?;
    std::iter::from_fn(|| field(&mut rest)).find(|(number, _)| *number == 2).map(|(_, content)| content)
}

/// A gRPC message without the entries of `maps` that are not used. `None` if it is not as expected.
pub fn trimmed(message: &[u8], maps: &[u64], is_used: &dyn Fn(&str) -> bool) -> Option<Vec<u8>> {
    let (mut rest, mut kept) = (message.strip_prefix(&[0])?.get(4..)?, Vec::new());
    while !rest.is_empty() {
        let before = rest;
        let (number, mut content) = field(&mut rest)?;
        if !maps.contains(&number) || is_used(str::from_utf8(field(&mut content)?.1).ok()?) {
            kept.extend(&before[..before.len() - rest.len()]);
        }
    }
    Some([&[0][..], &u32::try_from(kept.len()).ok()?.to_be_bytes(), &kept].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unused_entries_go_and_anything_unexpected_is_left_alone() {
        let frame = |fields: &[&[u8]]| [&[0, 0, 0, 0, fields.concat().len() as u8][..], &fields.concat()].concat();
        let (provider, vpc, bucket) = (&b"\x0a\x01p"[..], &b"\x12\x05\x0a\x03vpc"[..], &b"\x12\x04\x0a\x02s3"[..]);
        let is_used = |name: &str| name == "vpc";
        assert_eq!(trimmed(&frame(&[provider, bucket, vpc]), &[2], &is_used), Some(frame(&[provider, vpc])));
        assert_eq!(trimmed(&frame(&[b"\x12\x7f"]), &[2], &is_used), None);
    }
}
