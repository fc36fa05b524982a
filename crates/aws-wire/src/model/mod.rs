//! The API models that `ci/reduce-models.py` writes, each part unpacked when it is first needed.

mod operation;
mod service;
mod shape;

pub(crate) use self::operation::Route;
pub use self::operation::{Operation, Paginator};
pub use self::service::{ErrorShape, Service};
pub use self::shape::{Kind, Member, Shape};
pub(crate) use self::shape::{Location, TimeFormat};

const SERVICES: &str = include_str!("../../models/services.json");
static SECTIONS: &[u8] = include_bytes!("../../models/sections.bin");

/// The models are part of the program, and a test reads all of them, so a failure here is a bug.
const SOUND: &str = "the embedded models are sound";

fn unpack([start, end]: [usize; 2]) -> String {
    let bytes = miniz_oxide::inflate::decompress_to_vec_zlib(&SECTIONS[start..end]).expect(SOUND);
    String::from_utf8(bytes).expect(SOUND)
}
